#pragma once

#include "base/mapping.hpp"
#include "profiler/collect/site_finder.hpp"
#include "profiler/record/tally.hpp"
#include "runtime/profile/briefing.hpp"

namespace yasmin::profile {

/// Follows this host's ledger, and makes records of it.
class LedgerReader {
public:
    /// Call while the ranks still wait for the profiler.
    LedgerReader(const Briefing& briefing, const Fd& file);

    /// Takes what has been recorded since the last call.
    void drain();
    /// All so far, including the waits that are not over.
    Profile snapshot(Outcome outcome);

    bool job_is_ending() const { return ledger().ending; }
    bool all_have_finished() const;

private:
    Ledger& ledger() const { return *reinterpret_cast<Ledger*>(memory_.data()); }
    RankLedger& ledger_of(std::size_t local) const { return ledger().rank(local, blank_.size()); }
    void add_totals(Profile& profile, std::size_t local, Time now);

    const Host host_;
    Profile blank_;
    std::vector<Rank> ranks_; // by local number
    Mapping memory_;
    SiteFinder sites_;
    std::optional<Tally> tally_; // from the epoch on
};

} // namespace yasmin::profile
