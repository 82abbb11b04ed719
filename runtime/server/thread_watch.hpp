#pragma once

#include <optional>

#include "base/fd.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Tells, from the scheduler's own figures, when a sleeping thread of another process ran again.
class ThreadWatch {
public:
    ThreadWatch(int process, int thread) : process_(process), thread_(thread) {}

    /// Call while the thread sleeps.
    void note_asleep();
    /// How long it waited for a processor after being woken; nothing while it still waits.
    /// Zero if there is no way to know.
    std::optional<Duration> wake_delay() const;
    /// Whether the kernel has given figures for the last sleep.
    bool is_known() const { return asleep_.has_value(); }

private:
    struct Figures {
        std::int64_t waited_ns = 0, turns = 0;
    };
    std::optional<Figures> read() const;

    int process_, thread_;
    Fd file_;
    std::optional<Figures> asleep_;
};

} // namespace yasmin::runtime
