#include "runtime/deadlock/rank_waits.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include "runtime/memory/segment_index.hpp"
#include "runtime/support/debug_state.hpp"

namespace yasmin::runtime::deadlock {
namespace {

constexpr std::size_t kMostThreads = 2048;

constexpr std::pair<std::string_view, std::string_view> kMacros[] = {
    {"sci_parmacs_start", "MAIN_ENV, for the master's next CREATE or WAIT_FOR_END"},
    {"sci_parmacs_create", "CREATE"},
    {"sci_parmacs_create_one", "CREATE"},
    {"sci_parmacs_wait_for_end", "WAIT_FOR_END"},
    {"sci_parmacs_lock", "LOCK"},
    {"sci_parmacs_wait", "CONDVARWAIT"},
    {"sci_parmacs_barrier", "BARRIER"},
    {"sci_parmacs_set_pause", "SETPAUSE"},
    {"sci_parmacs_wait_pause", "WAITPAUSE"},
    {"sci_parmacs_clear_pause", "CLEARPAUSE"},
    {"sci_parmacs_next_subscript", "GETSUB"}};

struct Search {
    const void* library = nullptr; // that of the first frame
    std::string_view call = "the library";
};

/// The last exported function before the stack leaves the library.
_Unwind_Reason_Code look_at(_Unwind_Context* frame, void* opaque) {
    Search& search = *static_cast<Search*>(opaque);
    Dl_info place{};
    if (!dladdr(reinterpret_cast<void*>(_Unwind_GetIP(frame) - 1), &place)) return _URC_NORMAL_STOP;
    if (!search.library) search.library = place.dli_fbase;
    if (place.dli_fbase != search.library) return _URC_NORMAL_STOP;
    if (place.dli_sname) search.call = place.dli_sname;
    return _URC_NO_REASON;
}

} // namespace

std::string public_call() {
    Search search;
    _Unwind_Backtrace(look_at, &search);
    for (const auto& [function, macro] : kMacros) {
        if (search.call == function) return std::string(macro);
    }
    return std::string(search.call.substr(search.call.starts_with("psh")));
}

RankWaits describe_rank(const WaitTable::Entries& waits) {
    RankWaits rank;
    for (const auto& [thread, entry] : waits) {
        if (rank.threads.size() == kMostThreads) break;
        rank.threads.push_back({entry.pointer, entry.call, entry.awaited,
                                !segment_index.find(reinterpret_cast<const void*>(entry.awaited.object))});
    }
    for (std::size_t slot = 0; slot < std::size(debug_state.held); ++slot) {
        if (const std::uint64_t lock = debug_state.held[slot]) rank.held[lock] = debug_state.taken_by[slot];
    }
    for (const DebugState::Group& group : debug_state.groups) {
        if (group.name != 0) rank.group_steps[group.name] = group.steps;
    }
    return rank;
}

} // namespace yasmin::runtime::deadlock
