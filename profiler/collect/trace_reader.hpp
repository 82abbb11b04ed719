#pragma once

#include "base/mapping.hpp"
#include "profiler/collect/site_finder.hpp"
#include "profiler/record/aggregator.hpp"
#include "runtime/profile/config.hpp"

namespace yasmin::profile {

/// Reads this host's trace buffer, and makes records of it.
class TraceReader {
public:
    /// Call while the ranks still wait for the profiler.
    TraceReader(const ProfilerConfig& config, const Fd& file);

    /// Takes what has been recorded since the last call.
    void drain();
    /// All so far, including the waits that are not over.
    Profile snapshot(Outcome outcome);

    bool job_is_ending() const { return trace_buffer().ending; }
    bool all_have_finished() const;

private:
    TraceBuffer& trace_buffer() const { return *reinterpret_cast<TraceBuffer*>(memory_.data()); }
    RankTrace& trace_of(std::size_t local) const { return trace_buffer().rank(local, initial_.size()); }
    void add_totals(Profile& profile, std::size_t local, Time now);

    const Host host_;
    Profile initial_;
    std::vector<Rank> ranks_; // by local number
    Mapping memory_;
    SiteFinder sites_;
    std::optional<Aggregator> aggregator_; // once the origin of time is set
};

} // namespace yasmin::profile
