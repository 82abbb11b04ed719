#include "runtime/deadlock/wait_table.hpp"

#include <algorithm>

namespace yasmin::runtime::deadlock {
namespace {

Reach needed_to_end(Awaited::Kind kind) {
    return kind == Awaited::Kind::variable    ? Reach::variables
           : kind == Awaited::Kind::condition ? Reach::conditions
                                              : Reach::all;
}

} // namespace

void WaitTable::enter(int thread, Entry entry) {
    entries_[thread] = std::move(entry);
    ++changes_;
}

void WaitTable::leave(int thread) { changes_ += entries_.erase(thread); }

bool WaitTable::owes(int thread, Wave wave) const {
    const auto found = entries_.find(thread);
    return found != entries_.end() && found->second.event_count && found->second.latest < wave;
}

void WaitTable::answer(int thread, Wave wave, std::string call) {
    if (!owes(thread, wave)) return;
    Entry& entry = entries_[thread];
    entry.latest = entry.answered = wave;
    entry.call = std::move(call);
}

Summary WaitTable::summarise(const Surroundings& surroundings) {
    changes_ += surroundings.others != last_.others || surroundings.reach != last_.reach;
    last_ = surroundings;
    Summary summary{UINT64_MAX, changes_, surroundings.traffic, surroundings.reach};
    for (const auto& [thread, entry] : entries_) {
        if (entry.event_count) summary.wave = std::min(summary.wave, entry.answered);
        summary.needed = std::min(summary.needed, needed_to_end(entry.awaited.kind));
    }
    return summary;
}

} // namespace yasmin::runtime::deadlock
