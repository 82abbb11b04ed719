#pragma once

#include "runtime/dsm/faults.hpp"
#include "runtime/dsm/locks/tokens.hpp"

namespace yasmin::runtime {

/// Finds out, for stack traces, which host has each page and lock that a thread has waited long for.
class LongWaits {
public:
    static constexpr Duration kLong = 500ms;
    static constexpr std::size_t kMostShown = 256;

    LongWaits(Platform& platform, Outbox& outbox, HostedSegments& segments, Faults& faults, Tokens& tokens)
        : platform_(platform), outbox_(outbox), segments_(segments), faults_(faults), tokens_(tokens) {}

    /// Call about once a second. A wait is shown when its home has answered, or has failed to for one call.
    void inspect(Time now);
    /// Takes back what is shown of waits that have ended.
    void drop_ended();

    void take(Host from, const msg::HolderQuery& query);
    void take(Host from, const msg::HolderReply& reply);

private:
    using Subject = std::pair<Place, bool>; // and whether it is a lock

    Host holder_of(Subject subject, Host waiter);
    static Subject subject_of(const LongWait& wait) { return {wait.place, wait.is_lock}; }
    void show();

    Platform& platform_;
    Outbox& outbox_;
    HostedSegments& segments_;
    Faults& faults_;
    Tokens& tokens_;
    std::vector<LongWait> waits_;
    std::map<Subject, bool> unanswered_; // and whether that is overdue
};

} // namespace yasmin::runtime
