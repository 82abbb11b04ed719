#pragma once

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::tcp {

/// What the kernel knows of a socket.
struct Vitals {
    bool connected = false;
    bool outstanding = false;       // it holds bytes that the other kernel has not acknowledged
    std::uint64_t acknowledged = 0; // bytes so far
    unsigned unanswered = 0;        // retransmissions or probes in a row
    Duration unheard{};             // since the other kernel last answered
    Duration round_trip{};          // the shortest seen
};

/// Judges a link by the other kernel's answers alone, so that a process that is busy or stopped is not
/// taken for a dead link. Does no I/O.
class Watchdog {
public:
    enum class Health {
        sound,
        silent,  // worth going round, though it may only have lost a packet or have a slow reader
        stalled, // worth replacing, and a warning
    };

    static constexpr Duration kSilentAfter = 100ms, kStalledAfter = 1s;

    Health judge(const Vitals& vitals, Time now) {
        if (!vitals.outstanding || !last_.outstanding || vitals.acknowledged != last_.acknowledged)
            moved_ = now;
        last_ = vitals;
        const Duration silence = now - moved_ - 4 * vitals.round_trip;
        const bool dead = std::min(silence, vitals.unheard) >= kStalledAfter && vitals.unanswered >= 2;
        return health_ = dead ? Health::stalled : silence >= kSilentAfter ? Health::silent : Health::sound;
    }

    Health health() const { return health_; }
    const Vitals& vitals() const { return last_; }

private:
    Vitals last_;
    Time moved_{};
    Health health_ = Health::sound;
};

} // namespace yasmin::runtime::transport::tcp
