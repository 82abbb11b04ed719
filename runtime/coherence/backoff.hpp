#pragma once

#include <array>
#include <optional>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Decides when a host should stand aside. Hosts that keep taking a set of pages and locks from each other do
/// almost no work, and one alone would be many times as fast. So a host that finds itself in such a fight
/// leaves its misses unserved, for as long as the others take things and then some more.
///
/// Standing aside is a loss if the others are in truth waiting for this host. So a fight must be over several
/// things, within one phase between barriers, and at ever new bytes, as flags and buffers are missed at the
/// same ones. And a host that comes back to find the others idle needs a longer fight the next time. Does no
/// I/O.
class Backoff {
public:
    struct Miss {
        Place what;                        // a page or a lock
        std::optional<std::uint16_t> byte; // within the page
    };

    /// Hosts need different seeds, or they would stand aside together again and again.
    explicit Backoff(std::uint64_t seed) : random_(seed) {}

    /// A thread has passed a barrier, or been signalled. What is missed again after that is communication,
    /// and no fight.
    void note_barrier();
    /// True if the miss must wait for the pause to end.
    bool note_miss(const Miss& miss, Time now);
    /// Another host asks for a page or a token.
    void note_demand(Time now);
    /// Another host waits for a lock that a thread here holds, so the pause ends.
    void note_blocked_other(Time now);

    /// Ends a pause that is over. Returns when to call again, or kNever if there is no pause.
    Time review(Time now);

private:
    struct Fight {
        int misses = 0;           // of what had been missed before
        std::int64_t blows = 0;   // those of them that followed a demand
        int demands = 0;          // not yet matched by a miss
        std::uint64_t things = 0; // a bit for each, by its hash
    };

    struct Trace {
        std::uint16_t hash = 0, byte = 0;
    };

    Duration about(Duration span) const;

    std::array<Trace, 8192> missed_{};
    std::uint64_t phase_ = 0, random_;
    Fight fight_;
    int paid_pauses_ = 0; // in a row; each doubles the next
    int vain_pauses_ = 0; // in a row; each doubles the fight that it takes
    bool judged_ = true;
    Time pause_start_ = kNever, last_demand_{}, last_miss_{};
};

} // namespace yasmin::runtime
