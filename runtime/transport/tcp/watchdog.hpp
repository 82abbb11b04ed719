#pragma once

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::tcp {

/// What the kernel knows of a socket.
struct TcpState {
    bool connected = false;
    bool outstanding = false;       // it holds bytes that the other kernel has not acknowledged
    std::uint64_t acknowledged = 0; // bytes so far
    unsigned unanswered = 0;        // retransmissions or probes in a row
    Duration since_last_ack{};      // since the other kernel last answered
    Duration round_trip{};          // the shortest seen
};

/// Judges a link by the other kernel's answers alone, so that a process that is busy or stopped is not
/// taken for a dead link. Does no I/O.
class Watchdog {
public:
    enum class Health {
        healthy,
        suspect, // worth failing over, though it may only have lost a packet or have a slow reader
        stalled, // worth replacing, and a warning
    };

    static constexpr Duration kSuspectAfter = 100ms, kStalledAfter = 1s;

    Health update(const TcpState& tcp_state, Time now) {
        if (!tcp_state.outstanding || !last_.outstanding || tcp_state.acknowledged != last_.acknowledged)
            last_progress_ = now;
        last_ = tcp_state;
        const Duration silence = now - last_progress_ - 4 * tcp_state.round_trip;
        const bool dead =
            std::min(silence, tcp_state.since_last_ack) >= kStalledAfter && tcp_state.unanswered >= 2;
        return health_ = dead                       ? Health::stalled
                         : silence >= kSuspectAfter ? Health::suspect
                                                    : Health::healthy;
    }

    Health health() const { return health_; }
    const TcpState& tcp_state() const { return last_; }

private:
    TcpState last_;
    Time last_progress_{};
    Health health_ = Health::healthy;
};

} // namespace yasmin::runtime::transport::tcp
