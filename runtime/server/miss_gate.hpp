#pragma once

#include <functional>
#include <vector>

#include "runtime/coherence/backoff.hpp"

namespace yasmin::runtime {

/// Holds back the requests for pages and tokens while this host stands aside.
class MissGate {
public:
    explicit MissGate(std::uint32_t own_host) : backoff_(own_host + 1) {}

    /// False if it may not be served now. `retry` is then called when the pause is over.
    template <class Retry>
    bool admits(const Backoff::Miss& miss, Retry retry) {
        if (retrying_ || !backoff_.note_miss(miss, Clock::now())) return true;
        waiting_.emplace_back(std::move(retry));
        return false;
    }

    void note_barrier() { backoff_.note_barrier(); }
    void note_demand() { backoff_.note_demand(Clock::now()); }
    void note_blocked_other() { backoff_.note_blocked_other(Clock::now()); }
    bool anyone_waits() const { return !waiting_.empty(); }

    /// Returns when to call again.
    Time follow_up() {
        if (waiting_.empty()) return kNever;
        if (const Time end = backoff_.review(Clock::now()); end != kNever) return end;
        retrying_ = true;
        for (const auto& retry : std::exchange(waiting_, {})) retry();
        retrying_ = false;
        return kNever;
    }

private:
    Backoff backoff_;
    std::vector<std::function<void()>> waiting_;
    bool retrying_ = false;
};

} // namespace yasmin::runtime
