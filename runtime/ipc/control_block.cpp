#include "runtime/ipc/control_block.hpp"

#include "runtime/settings/settings.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {

std::size_t Budget::limit() {
    static const std::size_t bytes = settings().memory ? settings().memory : host_memory();
    return bytes;
}

bool Budget::charge(std::size_t bytes) {
    std::size_t before = charged_.load();
    do {
        if (bytes > limit() || before > limit() - bytes) return false;
    } while (!charged_.compare_exchange_weak(before, before + bytes));
    return true;
}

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
