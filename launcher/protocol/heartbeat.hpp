#pragma once

#include <chrono>

namespace yasmin::protocol {

/// Both ends of a connection between hosts send something at every tick. This is its usual length.
constexpr std::chrono::seconds kTick{2};
constexpr int kMaxSilentTicks = 8;
constexpr std::chrono::seconds kHeartbeatTimeout = kTick * kMaxSilentTicks;

/// Finds out that the other end of a connection has vanished. It counts this process's own ticks, not time,
/// so a process that was stopped or starved does not blame its peer for the gap.
class HeartbeatMonitor {
public:
    void heard() { silent_ = 0; }
    /// True if the peer has been silent for too long.
    bool tick() { return ++silent_ > kMaxSilentTicks; }
    /// The peer has missed a heartbeat or two.
    bool overdue() const { return silent_ > 2; }

private:
    int silent_ = 0;
};

} // namespace yasmin::protocol
