#include "runtime/dsm/long_waits.hpp"

namespace yasmin::runtime {

void LongWaits::inspect(Time now) {
    const std::vector<LongWait> earlier = std::exchange(waits_, {});
    faults_.list_waits(now - kLong, waits_);
    tokens_.list_waits(now - kLong, waits_);
    if (waits_.size() > kMostShown) waits_.resize(kMostShown);
    for (auto& [subject, overdue] : unanswered_) overdue = true;
    for (LongWait& wait : waits_) {
        const Subject subject = subject_of(wait);
        if (wait.home == outbox_.self() || !wait.is_lock) wait.holder = holder_of(subject, outbox_.self());
        if (wait.home == outbox_.self() || wait.holder != kNoHost) continue;
        const auto [query, is_new] = unanswered_.emplace(subject, false);
        if (is_new) outbox_.send(wait.home, message_of(msg::HolderQuery{wait.place, wait.is_lock}));
        for (const LongWait& same : earlier) { // the last answer stands until the next is overdue
            if (subject_of(same) == subject && !query->second) wait.holder = same.holder;
        }
    }
    if (!earlier.empty() || !waits_.empty()) show();
}

void LongWaits::drop_ended() {
    const auto has_ended = [&](const LongWait& wait) {
        return !(wait.is_lock ? tokens_.still_waits(wait) : faults_.still_waits(wait));
    };
    if (std::erase_if(waits_, has_ended) > 0) show();
}

void LongWaits::show() {
    std::vector<LongWait> shown;
    for (const LongWait& wait : waits_) {
        if (segments_.find(wait.place.segment) &&
            (wait.holder != kNoHost || unanswered_.at(subject_of(wait))))
            shown.push_back(wait);
    }
    platform_.show_waits(shown);
}

Host LongWaits::holder_of(Subject subject, Host waiter) {
    const auto [place, is_lock] = subject;
    if (is_lock) return tokens_.holder(place);
    HostedSegment* const segment = segments_.find(place.segment);
    const bool is_here = segment && segment->pages && place.offset < segment->plan.layout.size;
    return is_here ? segment->pages->holder(place.offset / page_size(), waiter) : outbox_.self();
}

void LongWaits::take(Host from, const msg::HolderQuery& query) {
    const Host holder = holder_of({query.place, query.is_lock}, from);
    outbox_.send(from, message_of(msg::HolderReply{query.place, holder, query.is_lock}));
}

void LongWaits::take(Host, const msg::HolderReply& reply) {
    if (reply.holder >= outbox_.topology().hosts) fail("a message names the wrong host");
    const Subject subject{reply.place, reply.is_lock};
    unanswered_.erase(subject);
    for (LongWait& wait : waits_) {
        if (subject_of(wait) == subject) wait.holder = reply.holder;
    }
    show();
}

} // namespace yasmin::runtime
