#pragma once

#include <deque>

#include "runtime/dsm/policy/costs.hpp"
#include "runtime/dsm/policy/miss.hpp"

namespace yasmin::runtime {

/// Moves pages and locks to this host in bulk. It keeps just enough under way to fill the link, so that an
/// unrelated miss does not queue behind all of it.
class Gatherer {
public:
    /// These do nothing for a segment that has gone.
    class Source {
    public:
        virtual ~Source() = default;
        /// Requests those of the pages, or of their locks, that the host lacks. Returns how many pages that
        /// is.
        virtual std::uint64_t request(Space space, Run pages, Access need) = 0;
        virtual bool is_requested(Space space, Run pages) = 0;
    };

    Gatherer(Source& source, Costs& costs) : source_(source), costs_(costs) {}

    void add(Space space, Run pages, Access need) { wanted_.push_back({space, pages, need}); }
    /// Call after `add`, and after anything may have arrived.
    void proceed(Time now);
    bool is_busy() const { return !wanted_.empty() || !under_way_.empty(); }
    /// How long it has been busy, in the moves that are over.
    Duration time_taken() const { return taken_; }
    /// Requests nothing more, and starts the time anew.
    void reset();

private:
    struct Part {
        Space space;
        Run pages;
        Access need;
        std::uint64_t lacking = 0;
    };

    Source& source_;
    Costs& costs_;
    std::deque<Part> wanted_, under_way_;
    std::uint64_t pages_under_way_ = 0, pages_moved_ = 0;
    Time busy_since_ = kNever;
    Duration taken_{};
};

} // namespace yasmin::runtime
