// For rank 0 on one host and ranks 1 and 2 on another. Rank 2 is killed while it holds the latches of its
// host's locks, and rank 0 then asks that host for a lock.
#include <csignal>
#include <cstdio>

#include "runtime/include/yasmin.h"
#include "runtime/locks/parking_lot.hpp"

using namespace yasmin::runtime;

static bool jam_parking_lot() {
    std::FILE* const mappings = std::fopen("/proc/self/maps", "r");
    std::uintptr_t start = 0, end = 0;
    while (end - start != ParkingLot::size_for(2)) {
        if (std::fscanf(mappings, "%lx-%lx%*[^\n]", &start, &end) != 2) return false;
    }
    for (std::size_t bucket = 0; bucket < sizeof(ParkingLot); bucket += kCacheLine) {
        while (!reinterpret_cast<Latch*>(start + bucket)->try_lock()) relax_cpu();
    }
    return true;
}

int main() {
    sci_init(nullptr, nullptr);
    const int rank = sci_get_rank(sci_world());
    const std::size_t sizes[] = {0, sizeof(sci_mutex_t), 0};
    void* mutex = nullptr;
    sci_distr_seg_p segment = nullptr;
    sci_create_distr_seg(sci_world(), &mutex, sizes, &segment);
    if (rank == 2 && (sci_mutex_lock(static_cast<sci_mutex_t*>(mutex)) != SCI_OK || !jam_parking_lot()))
        return 2;
    sci_barrier(sci_world());
    if (rank == 2) std::raise(SIGKILL);
    if (rank == 0) sci_mutex_lock(static_cast<sci_mutex_t*>(mutex));
    return sci_barrier(sci_world());
}
