#pragma once

#include <vector>

#include "runtime/dsm/policy/thrashing.hpp"
#include "runtime/dsm/timers.hpp"
#include "runtime/support/log.hpp"

namespace yasmin::runtime {

/// Holds back this host's requests for pages and tokens during a pause that thrashing has called for.
class Throttle {
public:
    Throttle(Timers& timers, std::uint64_t seed)
        : timers_(timers), detector_(seed), timer_(timers, [this] { review(); }) {}

    /// False if the miss may not be served now. `retry` is then called when the pause is over.
    template <class Retry>
    bool admits(const ThrashingDetector::Miss& miss, Retry retry) {
        if (retrying_ || !detector_.note_miss(miss, timers_.now())) return true;
        if (held_.empty()) {
            YASMIN_LOG(debug, "thrashing: misses are throttled");
            ++pauses_;
            timer_.set(timers_.now());
        }
        held_.emplace_back(std::move(retry));
        return false;
    }

    void note_barrier() { detector_.note_barrier(); }
    void note_demand() { detector_.note_demand(timers_.now()); }
    void note_blocked_other() {
        detector_.note_blocked_other(timers_.now());
        if (is_holding()) timer_.set(timers_.now());
    }

    bool is_holding() const { return !held_.empty(); }
    std::uint64_t pauses() const { return pauses_; }

private:
    void review() {
        timer_.set(detector_.review(timers_.now()));
        if (timer_.is_set()) return;
        YASMIN_LOG(debug, "{} throttled misses go on", held_.size());
        retrying_ = true;
        for (const auto& retry : std::exchange(held_, {})) retry();
        retrying_ = false;
    }

    Timers& timers_;
    ThrashingDetector detector_;
    Timer timer_;
    std::vector<std::function<void()>> held_;
    bool retrying_ = false;
    std::uint64_t pauses_ = 0;
};

} // namespace yasmin::runtime
