#pragma once

#include "profiler/record/profile.hpp"
#include "runtime/profile/trace_buffer.hpp"

namespace yasmin::profile {

/// `cost` is that of all the calls that this one stands for.
void add_wait(Profile& profile, const Slice& wait, Place subject, const Cost& cost);

/// Sums one host's events into a Profile. Does no I/O.
class Aggregator {
public:
    /// `initial` says who the ranks are, and how large a page is.
    Aggregator(Profile initial, Host host, Time origin);

    /// A site is 0 for an event without a stack.
    void add(Rank rank, const Call& call, SiteId site);
    void add(const NewSegment& segment, SiteId site);
    void add_fault(Rank rank, const PageEvent& fault, SiteId site);
    void add_arrival(const PageEvent& arrival);
    void add(const PageChange& change);
    void add(Rank rank, const TurnWait& wait);
    /// Call after each batch of events, and before reading the profile.
    void flush();

    double seconds_at(Time time) const { return std::chrono::duration<double>(time - origin_).count(); }
    const Profile& profile() const { return profile_; }

private:
    /// One home's part of a segment.
    struct Part {
        double unclaimed_bytes = 0;
        std::optional<LineKey> last_fault;
    };

    void charge(const LineKey& line, Rank home, const Cost& cost);
    void add_sample(PageUse& page, FaultSample sample);

    Profile profile_;
    const Host host_;
    const Time origin_;
    Rank first_rank_ = 0;
    std::map<std::pair<SegmentId, Rank>, Part> parts_;
    std::map<LineKey, SiteId> last_sites_; // the keys have no site
    std::uint64_t draws_ = 0;
};

} // namespace yasmin::profile
