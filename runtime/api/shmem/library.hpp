#pragma once

#include "runtime/api/shmem/symmetric_heap.hpp"
#include "runtime/api/shmem/teams.hpp"
#include "runtime/rank/failures.hpp"
#include "runtime/support/move_bytes.hpp"

namespace yasmin::shmem {

/// Symmetric bytes of some PE.
struct Target {
    std::byte* address;
    runtime::Queue* queue = nullptr; // null if `address` is on this host; else the rest says where it is
    runtime::Node rank = 0;
    runtime::Place place;

    Target moved_by(std::ptrdiff_t bytes) const {
        return {address + bytes, queue, rank, {place.segment, place.offset + bytes}};
    }
};

/// The program's global and static variables as symmetric memory.
struct Variables {
    runtime::OwnedSegment* segment;
    std::vector<Region> writable;
    /// All of the executable. What is not writable in it is the same in every PE.
    Region image;
};

/// Everything that a PE has between shmem_init and shmem_finalize.
class Library {
public:
    /// Collective. Starts the library unless it runs already; each call needs its own `finish`.
    static void start(const char* call, int thread_level) noexcept;
    /// Collective, if it is the last.
    void finish();

    static inline Library* running = nullptr;

    /// Null unless all the bytes are symmetric and writable.
    const Region* region_of(const void* address, std::size_t bytes) const;
    /// Whether they are read-only variables, of which this PE's copy stands for all.
    bool is_constant(const void* address, std::size_t bytes) const;

    /// These throw an Error that names the mistake.
    const Region& require_symmetric(const void* address, std::size_t bytes) const;
    Target locate(const void* address, std::size_t bytes, int pe, shmem_ctx_t context) const;
    Target locate_to_read(const void* address, std::size_t bytes, int pe, shmem_ctx_t context) const;

    runtime::Waiter& waiter() const { return runtime.services.waiter; }

    runtime::Runtime& runtime;
    const int thread_level;
    const Variables variables;
    SymmetricHeap heap;
    Teams teams;
    Contexts contexts;

private:
    Library(runtime::Runtime& started, int level, std::size_t heap_size);
    [[noreturn, gnu::noinline]] void fail_not_symmetric(const void* address, std::size_t bytes) const;

    std::unique_ptr<bool[]> is_local_;
    int starts_ = 1;
};

/// Runs `body(library)`. Any failure ends the job with a message that names the call. A collective call also
/// passes a function that gives its `runtime::arguments`, which runs only after a failure.
template <class Body, class... Describe>
[[gnu::always_inline]] inline auto guarded_call(Call call, const Body& body,
                                                const Describe&... describe) noexcept {
    try {
        if (!Library::running) runtime::Runtime::refuse_call("shmem_init", "shmem_finalize");
        return body(*Library::running);
    } catch (const std::exception&) {
        runtime::abort_for_exception(call.name, describe()...);
    }
}

} // namespace yasmin::shmem
