#include "runtime/dsm/locks/tokens.hpp"

#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLockSize = SegmentPlan::kLockSize;
constexpr std::size_t kMostAhead = 256; // locks

bool is_about_tokens(const Message& message) {
    return message.kind >= msg::TokenRequest::kKind && message.kind <= msg::PageTokenGrant::kKind;
}

} // namespace

Tokens::Tokens(const Context& context)
    : platform_(context.platform),
      self_(context.outbox.self()),
      hosts_(context.outbox.topology().hosts),
      timers_(context.timers),
      segments_(context.segments),
      consistency_(context.consistency),
      turns_(context.turns),
      directory_(self_, std::bind_front(&Tokens::send, this)),
      piggybacks_(segments_),
      memory_(context.most_bytes),
      page_tokens_(self_, memory_, std::bind_front(&Tokens::send, this)) {}

std::optional<LockWord> Tokens::lock_at(Place place) {
    HostedSegment* const segment = segments_.find(place.segment);
    if (!segment) return {};
    if (place.offset >= segment->plan.layout.size || place.offset % kLockSize != 0)
        fail("a lock lies outside its segment");
    const LockWord lock = PageTokens::word_at(*segment, place.offset);
    memory_.note_word(place);
    const PageToken page_token = page_tokens_.token_of(*segment, place.offset / page_size());
    page_token.note_used();
    if (!(lock.word & LockWord::kKnown) && page_token.claim(lock).touches(LockWord::kDemand))
        platform_.wake_lock_waiters(place);
    return lock;
}

void Tokens::on_changed(Place place, std::optional<Waiter> waiter) {
    const std::optional<LockWord> lock = lock_at(place);
    if (!lock) return;
    if (waiter) active_[place].waiter = waiter;
    review(*lock);
    deliver_own_messages();
}

void Tokens::on_used(Place place) {
    if (segments_.find(place.segment)) memory_.note_word(place);
}

/// Brings the home up to date with the word.
void Tokens::review(const LockWord& lock) {
    const Place place = lock.place;
    const auto entry = active_.try_emplace(place).first;
    Activity& activity = entry->second;
    const LockWord::State state = lock.word;
    if (activity.revoking && !(state & LockWord::kRevoked)) {
        end_revocation(activity);
        send(home_of(place), message_of(msg::TokenReturn{place, LockWord::token(state)}));
    }
    const LockWord::Demand demand = LockWord::demand(state);
    if (activity.is_requested()) {
        const LockWord::Demand requested = activity.requested;
        const bool is_needed =
            activity.is_ahead || (demand.access == requested.access && demand.trying <= requested.trying);
        if (!is_needed && !std::exchange(activity.withdrawn, true))
            send(home_of(place), message_of(msg::TokenWithdraw{place}));
    } else if (demand.access != Access::none &&
               (demand.trying || may_request(place, activity, demand.access))) {
        const bool is_first = !(state & LockWord::kKnown);
        request(lock, activity, lock.take_demand());
        if (is_first && !turns_.has_turn()) request_ahead(place, demand.access);
    }
    if (demand.access != Access::none) return;
    if (std::exchange(activity.missed, false)) {
        --missed_;
        turns_.note_served(activity.waiter->thread, activity.since);
    }
    if (!activity.is_requested() && !activity.revoking) active_.erase(entry);
}

void Tokens::end_revocation(Activity& activity) {
    activity.revoking = false;
    if (std::exchange(activity.blocking, false)) turns_.note_blocking(false);
}

/// If not, the lock is reviewed again when the host's turn or the page token has come, or the message in
/// which the thread says that it waits.
bool Tokens::may_request(Place place, Activity& activity, Access access) {
    if (!activity.waiter) return false;
    if (!std::exchange(activity.missed, true)) {
        ++missed_;
        const auto [thread, holds_others] = *activity.waiter;
        activity.delayed =
            !turns_.admits({thread, {place.segment, true}, place.offset, access, holds_others}, [=, this] {
                if (const auto found = active_.find(place); found != active_.end())
                    found->second.delayed = false;
                on_changed(place, {});
            });
    }
    return !activity.delayed && !is_any_requested(place.segment, {place.offset / page_size()});
}

std::uint64_t Tokens::request_all(HostedSegment& segment, Run pages) {
    const std::uint64_t count = page_tokens_.request(segment, pages);
    deliver_own_messages();
    return count;
}

void Tokens::request(const LockWord& lock, Activity& activity, LockWord::Demand demand) {
    if (demand.access == Access::none) return; // the thread has just given up
    YASMIN_LOG(debug, "requesting the lock at offset {} of segment {:x} for {}", lock.place.offset,
               lock.place.segment, name_of(demand.access));
    if (!(lock.word.fetch_or(LockWord::kKnown) & LockWord::kKnown)) memory_.note_token(lock.place);
    activity.requested = demand;
    activity.withdrawn = activity.is_ahead = false;
    activity.since = timers_.now();
    send(home_of(lock.place), message_of(msg::TokenRequest{lock.place, demand.access, demand.trying}));
}

/// A program that goes through an array of locks would wait for each token in turn. Only those that this host
/// has not had are requested, and only if they are not in use, so a wrong guess costs each lock one trip.
void Tokens::request_ahead(Place place, Access access) {
    HostedSegment& segment = *segments_.find(place.segment);
    const std::uint64_t end = segment.plan.layout.extent_at(place.offset).end;
    const Run bounds{place.offset / kLockSize, end / kLockSize - place.offset / kLockSize};
    Prefetcher& prefetcher = prefetchers_.try_emplace(place.segment, kLockSize, kMostAhead).first->second;
    prefetcher.note({place.offset, access, true}, bounds, [&](Run ahead) {
        for (std::uint64_t number = ahead.first; number < ahead.end(); ++number) {
            const LockWord lock = PageTokens::word_at(segment, number * kLockSize);
            if ((lock.word & LockWord::kKnown) || active_.contains(lock.place) ||
                page_tokens_.token_of(segment, lock.place.offset / page_size()).is_here())
                continue;
            Activity& activity = active_[lock.place];
            request(lock, activity, {access, true});
            activity.is_ahead = true;
        }
    });
}

void Tokens::send(Host to, const Message& message, Bytes payload) {
    using namespace msg;
    const auto is = [&](auto... kinds) { return ((message.kind == kinds) || ...); };
    const bool gives_up = is(TokenReturn::kKind, TokenEvict::kKind, PageTokenReturn::kKind);
    if (gives_up) consistency_.on_release();
    if (to == self_) return void(to_self_.emplace_back(message, copy_of(payload)));
    dispatch<TokenGrant>(message, [&](const auto& grant) {
        if (grant.access == Access::write) payload = piggybacks_.send_pages(grant.place, to);
    });
    dispatch<TokenReturn>(message, [&](const auto& answer) {
        if (answer.kept == Access::none) payload = piggybacks_.send_pages(answer.place, kNoHost);
    });
    consistency_.send(to, message, payload,
                      gives_up || is(TokenGrant::kKind, TokenRestore::kKind, PageTokenGrant::kKind));
}

bool Tokens::receive(Host from, const Message& message, Bytes payload) {
    if (!is_about_tokens(message)) return false;
    consistency_.on_acquire(payload, [this, from, message](Bytes kept) {
        deliver(from, message, kept);
        deliver_own_messages();
    });
    return true;
}

void Tokens::deliver_own_messages() {
    while (!to_self_.empty()) {
        const auto [message, payload] = std::move(to_self_.front());
        to_self_.pop_front();
        deliver(self_, message, payload);
    }
}

void Tokens::deliver(Host from, const Message& message, Bytes payload) {
    using namespace msg;
    // Empty if the segment is being destroyed.
    const auto lock_with_home = [&](Place place, Host home) {
        const std::optional<LockWord> lock = lock_at(place);
        if (lock && home_of(place) != home) fail("a lock message names the wrong home");
        if (lock && from != self_ &&
            (message.kind == TokenGrant::kKind || message.kind == TokenReturn::kKind))
            piggybacks_.take(place, payload);
        return lock;
    };
    dispatch<TokenRequest, TokenWithdraw, TokenReturn, TokenInUse, TokenEvict>(
        message, [&](const auto& body) {
            if (lock_with_home(body.place, self_)) directory_.receive(from, body);
        });
    dispatch<TokenGrant, TokenRefusal, TokenRevoke, CancelRevoke, TokenRestore>(
        message, [&](const auto& body) {
            const std::optional<LockWord> lock = lock_with_home(body.place, from);
            if (!lock) return;
            take(body, *lock);
            review(*lock);
        });
    deliver_about_pages(from, message, payload);
}

void Tokens::deliver_about_pages(Host from, const Message& message, Bytes payload) {
    using namespace msg;
    // Null if the segment is being destroyed.
    const auto segment_with_home = [&](const PageRange& pages, Host home) {
        HostedSegment* const segment = segments_.find(pages.segment);
        for (std::uint64_t page = pages.first; segment && page < pages.run().end(); ++page) {
            if (pages.count > TokenDirectory::longest_run() ||
                page * page_size() >= segment->plan.layout.size ||
                segment->home_of(page * page_size()) != home)
                fail("a lock message names the wrong home");
        }
        return pages.count > 0 ? segment : nullptr;
    };
    dispatch<PageTokenRequest, PageTokenReturn>(message, [&](const auto& body) {
        if (segment_with_home(body.pages, self_)) directory_.receive(from, body, payload);
    });
    dispatch<PageTokenRevoke>(message, [&](const PageTokenRevoke& revoke) {
        if (HostedSegment* segment = segment_with_home(revoke.pages, from))
            page_tokens_.take(*segment, revoke);
    });
    dispatch<PageTokenGrant>(message, [&](const PageTokenGrant& grant) {
        HostedSegment* const segment = segment_with_home(grant.pages, from);
        if (!segment) return;
        page_tokens_.take(*segment, grant, payload);
        const Place end{grant.pages.segment, grant.pages.run().end() * page_size()};
        for (auto next = active_.lower_bound({end.segment, grant.pages.first * page_size()});
             next != active_.end() && next->first < end;) {
            const Place place = next->first;
            if (const std::optional<LockWord> lock = lock_at(place)) review(*lock);
            next = active_.upper_bound(place);
        }
    });
}

void Tokens::take(const msg::TokenGrant& grant, const LockWord& lock) {
    Activity& activity = active_[lock.place];
    if (std::exchange(activity.requested, {}).access != grant.access)
        fail("a lock came that was not asked for");
    if (grant.access == Access::write) piggybacks_.request_pages(lock.place);
    if (activity.waiter) last_granted_[activity.waiter->thread.rank] = lock.place;
    lock.grant(grant.access);
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::take(const msg::TokenRefusal&, const LockWord& lock) {
    active_[lock.place].requested = {};
    lock.refuse();
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::take(const msg::TokenRevoke& revoke, const LockWord& lock) {
    if (revoke.keep > Access::read || revoke.requester >= hosts_ || (lock.word & LockWord::kRevoked))
        fail("a lock message is malformed");
    turns_.note_loss({lock.place.segment, true}, lock.place.offset, revoke.requester);
    const bool is_lowered = lock.revoke(revoke.keep, revoke.trying);
    if (!is_lowered && revoke.trying)
        return send(home_of(lock.place), message_of(msg::TokenInUse{lock.place}));
    Activity& activity = active_[lock.place];
    activity.revoking = true;
    activity.blocking = !is_lowered;
    if (activity.blocking) turns_.note_blocking(true);
}

void Tokens::take(const msg::CancelRevoke&, const LockWord& lock) {
    if (!lock.cancel_revoke()) return;
    YASMIN_INVARIANT(active_[lock.place].revoking);
    end_revocation(active_[lock.place]);
    send(home_of(lock.place), message_of(msg::TokenInUse{lock.place}));
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::take(const msg::TokenRestore&, const LockWord& lock) {
    lock.grant(Access::write);
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::note_write(LocalRank rank, msg::Piggyback::Page page) {
    const auto granted = last_granted_.find(rank);
    if (granted == last_granted_.end()) return;
    const std::optional<LockWord> lock = lock_at(granted->second);
    if (lock && lock->inside(lock->word) == Access::write) return piggybacks_.learn(lock->place, page);
    last_granted_.erase(granted);
}

void Tokens::bound_memory() {
    if (memory_.enforce([this](Place first_lock) { return free_page(first_lock); }))
        freeing_.set(timers_.now() + 1ms);
    deliver_own_messages();
}

/// Freezes every word, so that no rank changes one between the last look at it and its clearing.
bool Tokens::free_page(Place first_lock) {
    using State = LockWord::State;
    const auto [id, start] = first_lock;
    const std::uint64_t end = start + SegmentPlan::bytes_per_lock_page();
    if (active_.lower_bound(first_lock) != active_.lower_bound({id, end})) return false;
    HostedSegment& segment = *segments_.find(id);
    const std::uint64_t last = std::min(end, segment.plan.layout.size);
    // An eviction must not cross a page token, after which the home may restore the same lock's token.
    if (page_tokens_.is_any_requested(id, {start / page_size(), (end - start) / page_size()})) return false;
    const auto has_page_token = [&](std::uint64_t offset) {
        return page_tokens_.token_of(segment, offset / page_size()).is_here();
    };
    const auto is_idle = [&](std::uint64_t offset, State state) {
        if (state & (LockWord::kHolders | LockWord::kSlow)) return false;
        // With the page token here, a cleared word would stand for the lock's whole token.
        return !(state & LockWord::kKnown) || (state & LockWord::kMayWrite) || !has_page_token(offset);
    };

    std::vector<Place> evicted;
    for (std::uint64_t offset = start; offset < last; offset += kLockSize) {
        const State state = PageTokens::word_at(segment, offset).word.fetch_or(LockWord::kFrozen);
        if (!is_idle(offset, state)) {
            for (std::uint64_t thawed = start; thawed <= offset; thawed += kLockSize)
                PageTokens::word_at(segment, thawed).word &= ~LockWord::kFrozen;
            return false;
        }
        if ((state & LockWord::kToken) && !has_page_token(offset)) evicted.push_back({id, offset});
    }
    segment.memory.clear_lock_words(start / SegmentPlan::bytes_per_lock_page());
    piggybacks_.forget(id, start, end);
    for (const Place place : evicted) send(home_of(place), message_of(msg::TokenEvict{place}));
    return true;
}

void Tokens::forget(Id segment) {
    directory_.forget(segment);
    piggybacks_.forget(segment);
    memory_.forget(segment);
    prefetchers_.erase(segment);
    page_tokens_.forget(segment);
    for (auto next = active_.lower_bound({segment}); next != active_.end() && next->first.segment == segment;
         next = active_.erase(next)) {
        end_revocation(next->second);
        missed_ -= next->second.missed;
    }
}

void Tokens::list_waits(Time begun_before, std::vector<LongWait>& waits) {
    for (const auto& [place, activity] : active_) {
        const LongWait wait{{activity.waiter.value_or(Waiter()).thread.rank},
                            place,
                            true,
                            activity.requested.access,
                            home_of(place)};
        if (activity.waiter && activity.since <= begun_before && still_waits(wait)) waits.push_back(wait);
    }
}

bool Tokens::still_waits(const LongWait& wait) const {
    const auto found = active_.find(wait.place);
    return found != active_.end() && found->second.is_requested() && !found->second.withdrawn;
}

} // namespace yasmin::runtime
