#pragma once

#include <algorithm>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// What moving pages costs on this network, as this host has measured it.
class Costs {
public:
    /// From a lone request until its answer. Follows the quicker ones, since others have waited for
    /// something.
    Duration round_trip() const { return round_trip_; }
    /// From resuming a thread until its next miss is heard of, if it misses at once.
    Duration overhead() const { return std::min(overhead_, round_trip_); }
    /// All that a miss takes from its thread, and from the host that serves it.
    Duration miss() const { return round_trip_ + 3 * overhead(); }
    /// For each page of a bulk move. A guess until there has been one.
    Duration page() const { return std::max(page_ > 0ns ? page_ : round_trip_ / 8, 1ns); }

    void note_round_trip(Duration taken) {
        if (round_trip_ == 0ns) round_trip_ = taken;
        round_trip_ +=
            taken < round_trip_ ? (taken - round_trip_) / 4 : std::min(taken - round_trip_, round_trip_) / 16;
    }
    void note_gap(Duration gap) { overhead_ = std::min(overhead_, gap); }
    void note_bulk_move(std::int64_t pages, Duration taken) {
        if (pages < kLeastBulk) return;
        const Duration each = std::max(taken - round_trip_, taken / 8) / pages;
        page_ = page_ > 0ns ? (page_ + each) / 2 : each;
    }

private:
    static constexpr std::int64_t kLeastBulk = 32;

    Duration round_trip_{}, overhead_ = Duration::max(), page_{};
};

} // namespace yasmin::runtime
