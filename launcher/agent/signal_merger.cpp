#include "launcher/agent/signal_merger.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/signals.hpp"

namespace yasmin::agent {

void SignalMerger::add(int signal, Route route, Time now) {
    std::erase_if(entries_, [&](const Entry& entry) {
        return entry.done ? now - entry.first > kMemory : signal == SIGCONT && is_stop_signal(entry.signal);
    });
    // Our stop may have come after the manager's SIGCONT, so that one cannot be relied on.
    if (signal == SIGCONT && std::exchange(has_stopped_ranks_, false)) {
        entries_.push_back({signal, now, now});
        return;
    }
    auto entry = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& other) {
        return other.signal == signal && !other.came_by(route);
    });
    if (entry == entries_.end()) entry = entries_.insert(entry, {signal, now, now + kYrunWait});
    entry->routes.set(static_cast<int>(route));
    if (route != Route::kYrun) entry->due = now + kHostWait;
    entry->done |= entry->came_by(Route::kReaper) && entry->came_by(Route::kAgent);
}

std::vector<SignalMerger::Delivery> SignalMerger::take_due(Time now) {
    std::vector<Delivery> deliveries;
    for (Entry& entry : entries_) {
        if (entry.due > now || std::exchange(entry.done, true)) continue;
        const Route local = entry.came_by(Route::kReaper) ? Route::kReaper : Route::kAgent;
        deliveries.push_back(
            {entry.signal, entry.came_by(local) || entry.routes.none() ? local : Route::kYrun});
        has_stopped_ranks_ |= is_stop_signal(entry.signal);
    }
    return deliveries;
}

std::optional<SignalMerger::Time> SignalMerger::next_due() const {
    std::optional<Time> due;
    for (const Entry& entry : entries_) {
        if (!entry.done) due = std::min(entry.due, due.value_or(entry.due));
    }
    return due;
}

} // namespace yasmin::agent
