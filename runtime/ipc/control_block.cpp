#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

void ControlBlock::add_own_processors() {
    cpu_set_t own{};
    sched_getaffinity(0, sizeof own, &own);
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &own)) processor_bits_[cpu / 64] |= std::uint64_t{1} << cpu % 64;
    }
}

cpu_set_t ControlBlock::processors() const {
    cpu_set_t all{};
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (processor_bits_[cpu / 64] >> cpu % 64 & 1) CPU_SET(cpu, &all);
    }
    return all;
}

std::size_t ControlBlock::processor_count() const {
    const cpu_set_t all = processors();
    return CPU_COUNT(&all);
}

} // namespace yasmin::runtime
