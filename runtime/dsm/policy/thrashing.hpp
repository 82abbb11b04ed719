#pragma once

#include <array>
#include <optional>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Decides when a host should pause. Hosts that thrash, taking a set of pages and locks from each other, do
/// almost no work, and one alone would be many times as fast. So a host that finds itself thrashing leaves
/// its misses unserved, for as long as the others take things and then some more.
///
/// A pause is a loss if the others are in truth waiting for this host. So thrashing must be over several
/// places, within one phase between barriers, and at ever new bytes, as flags and buffers are missed at the
/// same ones. And a host that comes back to find the others idle needs more of it the next time.
class ThrashingDetector {
public:
    struct Miss {
        Place what;                        // a page or a lock
        std::optional<std::uint16_t> byte; // within the page
    };

    static constexpr Duration kLongestPause = 500ms;

    /// Hosts need different seeds, or they would pause together again and again.
    explicit ThrashingDetector(std::uint64_t seed) : random_(seed) {}

    /// A thread has passed a barrier, or been signalled. What is missed again after that is communication,
    /// and no thrashing.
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
    struct Episode {
        int misses = 0;             // of what had been missed before
        std::int64_t conflicts = 0; // those of them that followed a demand
        int demands = 0;            // not yet matched by a miss
        std::uint64_t places = 0;   // a bit for each, by its hash
    };

    struct Trace {
        std::uint16_t hash = 0, byte = 0;
    };

    Duration about(Duration span) const;

    std::array<Trace, 8192> missed_{};
    std::uint64_t phase_ = 0, random_;
    Episode episode_;
    int paid_pauses_ = 0; // in a row; each doubles the next
    int vain_pauses_ = 0; // in a row; each doubles the conflicts that it takes
    bool judged_ = true;
    Time pause_start_ = kNever, last_demand_{}, last_miss_{};
};

} // namespace yasmin::runtime
