#pragma once

#include <functional>
#include <map>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// The engine's time, which only its caller advances, and what is due when.
class Timers {
public:
    /// Calls its function once for each `set`. The function may destroy it.
    class Timer {
    public:
        Timer(Timers& timers, std::function<void()> expire) : timers_(timers), expire_(std::move(expire)) {}
        Timer(const Timer&) = delete;
        ~Timer() { set(kNever); }

        /// Replaces any earlier time.
        void set(Time due) {
            if (is_set()) timers_.due_.erase(entry_);
            entry_ = due == kNever ? timers_.due_.end() : timers_.due_.emplace(due, this);
        }
        bool is_set() const { return entry_ != timers_.due_.end(); }

    private:
        friend class Timers;
        Timers& timers_;
        std::function<void()> expire_;
        std::multimap<Time, Timer*>::iterator entry_ = timers_.due_.end();
    };

    Time now() const { return now_; }
    void advance_to(Time now) { now_ = now; }
    Time next() const { return due_.empty() ? kNever : due_.begin()->first; }

    /// False if none is due.
    bool expire_one() {
        if (next() > now_) return false;
        Timer& timer = *due_.begin()->second;
        timer.set(kNever);
        const std::function<void()> expire = timer.expire_;
        expire();
        return true;
    }

private:
    Time now_{};
    std::multimap<Time, Timer*> due_;
};

using Timer = Timers::Timer;

} // namespace yasmin::runtime
