#include "runtime/dsm/locks/tokens.hpp"

#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLockSize = SegmentPlan::kLockSize;
constexpr std::size_t kMostAhead = 256; // locks

bool is_about_tokens(const Message& message) {
    return message.kind >= msg::TokenRequest::kKind && message.kind <= msg::TokenRestore::kKind;
}

} // namespace

Tokens::Tokens(const Context& context)
    : platform_(context.platform),
      self_(context.outbox.self()),
      timers_(context.timers),
      segments_(context.segments),
      consistency_(context.consistency),
      throttle_(context.throttle),
      directory_(self_, [this](Host to, const Message& message) { send(to, message); }),
      piggybacks_(segments_),
      memory_(context.most_bytes) {}

LockWord Tokens::word_at(HostedSegment& segment, std::uint64_t offset) const {
    return {segment.memory.lock_words()[offset / kLockSize], true, {segment.plan.id, offset}};
}

std::optional<LockWord> Tokens::lock_at(Place place) {
    HostedSegment* const segment = segments_.find(place.segment);
    if (!segment) return {};
    if (place.offset >= segment->plan.layout.size || place.offset % kLockSize != 0)
        fail("a lock lies outside its segment");
    const LockWord lock = word_at(*segment, place.offset);
    memory_.note_word(place);
    if (!(lock.word & LockWord::kKnown) && segment->home_of(place.offset) == self_ &&
        lock.start_at_home().touches(LockWord::kDemand))
        platform_.wake_lock_waiters(place);
    return lock;
}

void Tokens::on_changed(Place place, std::optional<LocalRank> waiter) {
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
        activity.revoking = false;
        send(home_of(place), message_of(msg::TokenReturn{place, LockWord::token(state)}));
    }
    const LockWord::Demand demand = LockWord::demand(state);
    if (activity.is_requested()) {
        const LockWord::Demand requested = activity.requested;
        const bool is_needed =
            activity.is_ahead || (demand.access == requested.access && demand.trying <= requested.trying);
        if (!is_needed && !std::exchange(activity.withdrawn, true))
            send(home_of(place), message_of(msg::TokenWithdraw{place}));
    } else if (demand.access != Access::none) {
        const Place token{place.segment, place.offset + 1}; // no page starts there
        if (demand.trying || throttle_.admits({token}, [this, place] { on_changed(place, {}); })) {
            const bool is_first = !(state & LockWord::kKnown);
            request(lock, activity, lock.take_demand());
            if (is_first) request_ahead(place, demand.access);
        }
    }
    if (!activity.is_requested() && !activity.revoking && demand.access == Access::none) active_.erase(entry);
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
            const LockWord lock = word_at(segment, number * kLockSize);
            if (lock.word & LockWord::kKnown) continue;
            Activity& activity = active_[lock.place];
            request(lock, activity, {access, true});
            activity.is_ahead = true;
        }
    });
}

void Tokens::send(Host to, const Message& message) {
    bool passes_token = message.kind == msg::TokenEvict::kKind;
    Bytes payload;
    if (passes_token || message.kind == msg::TokenReturn::kKind) consistency_.on_release();
    if (to == self_) return to_self_.push_back(message);
    msg::dispatch<msg::TokenGrant>(message, [&](const auto& grant) {
        passes_token = true;
        if (grant.access == Access::write) payload = piggybacks_.send_pages(grant.place, to);
    });
    msg::dispatch<msg::TokenReturn>(message, [&](const auto& answer) {
        passes_token = true;
        if (answer.kept == Access::none) payload = piggybacks_.send_pages(answer.place, kNoHost);
    });
    consistency_.send(to, message, payload, passes_token);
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
        const Message message = to_self_.front();
        to_self_.pop_front();
        deliver(self_, message, {});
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
}

void Tokens::take(const msg::TokenGrant& grant, const LockWord& lock) {
    Activity& activity = active_[lock.place];
    if (std::exchange(activity.requested, {}).access != grant.access)
        fail("a lock came that was not asked for");
    if (grant.access == Access::write) piggybacks_.request_pages(lock.place);
    if (activity.waiter) last_granted_[*activity.waiter] = lock.place;
    lock.grant(grant.access);
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::take(const msg::TokenRefusal&, const LockWord& lock) {
    active_[lock.place].requested = {};
    lock.refuse();
    platform_.wake_lock_waiters(lock.place);
}

void Tokens::take(const msg::TokenRevoke& revoke, const LockWord& lock) {
    if (revoke.keep > Access::read || (lock.word & LockWord::kRevoked)) fail("a lock message is malformed");
    throttle_.note_demand();
    const bool is_lowered = lock.revoke(revoke.keep, revoke.trying);
    if (!is_lowered && revoke.trying)
        return send(home_of(lock.place), message_of(msg::TokenInUse{lock.place}));
    active_[lock.place].revoking = true;
    if (!is_lowered) throttle_.note_blocked_other();
}

void Tokens::take(const msg::CancelRevoke&, const LockWord& lock) {
    if (!lock.cancel_revoke()) return;
    YASMIN_INVARIANT(active_[lock.place].revoking);
    active_[lock.place].revoking = false;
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
}

/// Freezes every word, so that no rank changes one between the last look at it and its clearing.
bool Tokens::free_page(Place first_lock) {
    using State = LockWord::State;
    const auto [id, start] = first_lock;
    const std::uint64_t end = start + SegmentPlan::bytes_per_lock_page();
    if (active_.lower_bound(first_lock) != active_.lower_bound({id, end})) return false;
    HostedSegment& segment = *segments_.find(id);
    const std::uint64_t last = std::min(end, segment.plan.layout.size);
    const auto is_idle = [&](std::uint64_t offset, State state) {
        if (state & (LockWord::kHolders | LockWord::kSlow)) return false;
        // A cleared word at the home would stand for the whole token.
        return !(state & LockWord::kKnown) || (state & LockWord::kMayWrite) ||
               segment.home_of(offset) != self_;
    };

    std::vector<Place> evicted;
    for (std::uint64_t offset = start; offset < last; offset += kLockSize) {
        const State state = word_at(segment, offset).word.fetch_or(LockWord::kFrozen);
        if (!is_idle(offset, state)) {
            for (std::uint64_t thawed = start; thawed <= offset; thawed += kLockSize)
                word_at(segment, thawed).word &= ~LockWord::kFrozen;
            return false;
        }
        if ((state & LockWord::kToken) && segment.home_of(offset) != self_) evicted.push_back({id, offset});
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
    erase_places(active_, segment);
}

void Tokens::list_waits(Time begun_before, std::vector<LongWait>& waits) {
    for (const auto& [place, activity] : active_) {
        const LongWait wait{
            {activity.waiter.value_or(0)}, place, true, activity.requested.access, home_of(place)};
        if (activity.waiter && activity.since <= begun_before && still_waits(wait)) waits.push_back(wait);
    }
}

bool Tokens::still_waits(const LongWait& wait) const {
    const auto found = active_.find(wait.place);
    return found != active_.end() && found->second.is_requested() && !found->second.withdrawn;
}

} // namespace yasmin::runtime
