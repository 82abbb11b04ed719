#include "runtime/deadlock/census.hpp"

#include <link.h>

#include <algorithm>

#include "base/futex_wait.hpp"
#include "base/text.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime::deadlock {
namespace {

std::string folder_of(int thread) { return fmt::format("/proc/self/task/{}", thread); }

bool is_in_libgomp(std::uint64_t instruction) {
    const auto holds = [](dl_phdr_info* library, std::size_t, void* wanted) -> int {
        const std::uint64_t offset = *static_cast<std::uint64_t*>(wanted) - library->dlpi_addr;
        return base_name(library->dlpi_name).starts_with("libgomp") &&
               std::any_of(library->dlpi_phdr, library->dlpi_phdr + library->dlpi_phnum,
                           [&](const auto& part) {
                               return part.p_type == PT_LOAD && offset - part.p_vaddr < part.p_memsz;
                           });
    };
    return dl_iterate_phdr(holds, &instruction);
}

/// How often it has gone to sleep. Empty unless it sleeps now, and is not stopped.
std::optional<std::uint64_t> sleeps_of(int thread) {
    const std::string status = read_status(folder_of(thread));
    if (!status_field(status, "State").starts_with('S')) return {};
    return std::hash<std::string_view>()(status_field(status, "voluntary_ctxt_switches"));
}

std::optional<std::uint64_t> sleeps_in_libgomp(int thread) {
    const auto is_there = [&] {
        const std::optional<FutexWait> wait = futex_wait_of(folder_of(thread));
        return wait && wait->is_private && !wait->is_timed && is_in_libgomp(wait->instruction);
    };
    if (!is_there()) return {};
    const std::optional<std::uint64_t> sleeps = sleeps_of(thread);
    return is_there() && sleeps_of(thread) == sleeps ? sleeps : std::nullopt;
}

/// It may have been cancelled, be in a signal handler, or join a helper.
bool joins_a_waiter(int thread, const WaitTable::Entries& waits) {
    const std::uint64_t joined = waits.at(thread).awaited.object;
    if (std::ranges::none_of(waits, [&](const auto& other) { return other.second.self == joined; }))
        return false;
    const std::optional<FutexWait> wait = futex_wait_of(folder_of(thread));
    return wait && !wait->is_timed && sleeps_of(thread);
}

/// The first thread stays listed until the last has gone.
bool has_ended(int thread) {
    return thread == getpid() && status_field(read_status(folder_of(thread)), "State").starts_with('Z');
}

} // namespace

std::optional<std::uint64_t> take_census(const WaitTable::Entries& waits) {
    std::uint64_t digest = 0;
    std::size_t accounted = 0;
    const auto account_for = [&](int thread) {
        if (const auto wait = waits.find(thread); wait != waits.end())
            return wait->second.event_count || joins_a_waiter(thread, waits);
        if (is_helper_thread(thread) || has_ended(thread)) return true;
        const std::optional<std::uint64_t> sleeps = sleeps_in_libgomp(thread);
        digest += mix(mix(1, thread), sleeps.value_or(0));
        return sleeps.has_value();
    };
    bool all_wait = true;
    for_each_thread(getpid(), [&](int thread) { accounted += all_wait = all_wait && account_for(thread); });
    // A listing may skip threads while others come and go.
    return all_wait && accounted > 0 && accounted == thread_count() ? std::optional(digest) : std::nullopt;
}

} // namespace yasmin::runtime::deadlock
