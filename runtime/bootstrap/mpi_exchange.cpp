#include "runtime/bootstrap/mpi_exchange.hpp"

#include <dlfcn.h>

namespace yasmin::runtime {
namespace {

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
    return function ? function(arguments...) : -1;
}

template <class Handle>
std::unique_ptr<Exchange> open_over(Handle world, Handle byte) {
    static struct Handles { Handle world, byte; } handles{world, byte};
    int rank = 0, size = 1;
    call("MPI_Comm_rank", world, &rank);
    call("MPI_Comm_size", world, &size);
    if (size == 1) return nullptr; // perhaps only because that library does not know this launcher
    const auto all_gather = [](const void* mine, void* all, std::size_t bytes, void*) {
        const int count = static_cast<int>(bytes);
        return call("MPI_Allgather", mine, count, handles.byte, all, count, handles.byte, handles.world);
    };
    return open_program_exchange(rank, size, all_gather, nullptr);
}

} // namespace

MpiState mpi_state() {
    int started = 0, finished = 0;
    if (call("MPI_Initialized", &started) != 0 || !started || call("MPI_Finalized", &finished) != 0)
        return MpiState::not_started;
    return finished ? MpiState::finalized : MpiState::running;
}

std::unique_ptr<Exchange> open_mpi_exchange() {
    constexpr int kMpichWorld = 0x44000000, kMpichByte = 0x4c00010d;
    if (mpi_state() != MpiState::running) return nullptr;
    if (void* world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world"))
        return open_over(world, dlsym(RTLD_DEFAULT, "ompi_mpi_byte"));
    return dlsym(RTLD_DEFAULT, "MPIR_Dup_fn") ? open_over(kMpichWorld, kMpichByte) : nullptr;
}

} // namespace yasmin::runtime
