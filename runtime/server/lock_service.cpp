#include "runtime/server/lock_service.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

using enum LockMessage::Kind;

constexpr std::size_t kMostAhead = 256; // locks

// A kLock message: token holds these three. A grant or a surrender may have an Escort as its payload.
struct LockVerbs {
    LockMessage::Kind kind;
    Access access;
    std::uint8_t trying;
    std::uint8_t unused[5];
};

} // namespace

std::optional<LockWord> LockService::lock_at(Place place) {
    const auto found = segments_.find(place.segment);
    if (found == segments_.end()) return {};
    if (place.offset >= found->second.plan().layout.size) fail("a lock lies outside its segment");
    const LockWord lock{found->second.metadata().lock_word(place.offset), true, place};
    if (home_of(place) == post_.own_host()) lock.start_at_home();
    return lock;
}

std::uint32_t LockService::home_of(Place place) const {
    return segments_.at(place.segment).plan().layout.home_of(place.offset).host;
}

void LockService::for_each_escorted(const Escort& escort,
                                    FunctionRef<void(HostedSegment&, std::uint64_t)> visit) {
    for (const Place page : escort.list()) {
        const auto found = segments_.find(page.segment);
        if (found == segments_.end() || !found->second.is_paged()) continue;
        if (page.offset < found->second.plan().mapped_size() / page_size()) visit(found->second, page.offset);
    }
}

void LockService::send(std::uint32_t host, const LockMessage& message) {
    const auto known = known_.find(message.place);
    const bool gives_away = (message.kind == grant && message.access == Access::write) ||
                            (message.kind == surrender && message.access == Access::none);
    const Escort* escort = gives_away && known != known_.end() && known->second.escort.count > 0
                               ? &known->second.escort
                               : nullptr;
    if (message.kind == surrender) releases_.release();
    if (host == post_.own_host()) return to_self_.push_back(message);
    if (escort) {
        // The pages go ahead of the token: from their home to the new holder, or from the old one to their
        // home.
        for_each_escorted(*escort, [&](HostedSegment& segment, std::uint64_t page) {
            if (message.kind == grant && segment.has_host(host)) segment.offer(page, host);
            segment.pages().evict({page});
        });
    }
    const LockVerbs verbs{message.kind, message.access, message.trying};
    if (message.kind == grant || message.kind == surrender) releases_.tell(host);
    releases_.send_in_order(
        host, {.kind = kLock, .place = message.place, .token = std::bit_cast<std::uint64_t>(verbs)},
        escort ? bytes_of(*escort) : Bytes());
}

/// A program that goes through an array of locks would wait for each token in turn. Only those that this host
/// has never had are asked for, and only if they are not in use, so a wrong guess costs each lock one trip.
void LockService::ask_ahead(Place place, Access access) {
    constexpr std::size_t kSize = SegmentPlan::kLockSize;
    const Layout::Extent extent = segments_.at(place.segment).plan().layout.extent_at(place.offset);
    const Run bounds{place.offset / kSize, extent.end / kSize - place.offset / kSize};
    Prefetcher& prefetcher = prefetchers_.try_emplace(place.segment, kSize, kMostAhead).first->second;
    prefetcher.note({place.offset, access, true}, bounds, [&](Run ahead) {
        for (std::uint64_t number = ahead.first; number < ahead.end(); ++number) {
            const LockWord lock = *lock_at({place.segment, number * kSize});
            if (lock.word.fetch_or(LockWord::kKnown) & LockWord::kKnown) continue;
            known_[lock.place] = {.asked = true, .asked_trying = true, .guessed = true};
            send(home_of(place), {request, access, true, lock.place});
        }
    });
}

void LockService::run_errands(const LockWord& lock) {
    ParkingLot::Errands errands = lot_.review(lock);
    if (errands.surrender) send(home_of(lock.place), {surrender, errands.kept, false, lock.place});
    Known& known = known_[lock.place];
    if (known.asked && !known.asked_trying &&
        errands.trying) { // an earlier waiter has given up, so the lock is in use
        lot_.refuse_those_trying(lock);
        errands = lot_.review(lock);
        if (errands.surrender) send(home_of(lock.place), {surrender, errands.kept, false, lock.place});
    }
    const Place token{lock.place.segment, lock.place.offset + 1}; // no page starts there
    if (errands.wanted != Access::none && !known.asked &&
        (errands.trying || gate_.admits({token}, [this, place = lock.place] { review(place); }))) {
        known.asked = true;
        known.asked_trying = errands.trying;
        known.guessed = false;
        send(home_of(lock.place), {request, errands.wanted, errands.trying, lock.place});
        if (!(lock.word.fetch_or(LockWord::kKnown) & LockWord::kKnown)) ask_ahead(lock.place, errands.wanted);
    }
    if (!known.asked && known.escort.count == 0) known_.erase(lock.place);
}

void LockService::handle(std::uint32_t from_host, const LockMessage& message) {
    const std::optional<LockWord> lock = lock_at(message.place);
    if (!lock) return; // the segment is being destroyed
    if (message.kind == request || message.kind == surrender || message.kind == in_use) {
        return directory_.receive(from_host, message,
                                  [this](std::uint32_t host, const LockMessage& next) { send(host, next); });
    }
    if (message.kind == recall) {
        if (!lot_.recall_token(*lock, message.access, message.trying))
            send(from_host, {in_use, message.access, true, message.place});
    } else if (Known& known = known_[message.place]; known.asked = false, message.kind == refusal) {
        if (!known.guessed) lot_.refuse_those_trying(*lock);
    } else {
        if (message.access == Access::write) {
            for_each_escorted(known.escort, [](HostedSegment& segment, std::uint64_t page) {
                segment.pages().want({page}, Access::write);
            });
            if (++known.escort.trips == Escort::kTrips) known.escort = {};
        }
        if (const int rank = lot_.give_token(*lock, message.access); rank >= 0)
            last_granted_[rank] = message.place;
    }
    run_errands(*lock);
    if (message.kind != recall) return;
    gate_.note_demand();
    if (lock->word & LockWord::kRecalled) gate_.note_blocked_other();
}

void LockService::handle_own_messages() {
    while (!to_self_.empty()) {
        const LockMessage message = to_self_.front();
        to_self_.pop_front();
        handle(post_.own_host(), message);
    }
}

void LockService::review(Place place) {
    if (const std::optional<LockWord> lock = lock_at(place)) run_errands(*lock);
    handle_own_messages();
}

void LockService::receive(std::uint32_t from_host, const Message& message, Bytes payload) {
    const auto verbs = std::bit_cast<LockVerbs>(message.token);
    if (verbs.kind > in_use || verbs.access > Access::write) fail("a lock message is malformed");
    if (!payload.empty() && segments_.contains(message.place.segment)) {
        known_[message.place].escort = take<Escort>(payload);
    } else if (const auto known = known_.find(message.place);
               known != known_.end() && (verbs.kind == grant || verbs.kind == surrender)) {
        known->second.escort = {};
    }
    handle(from_host, {verbs.kind, verbs.access, verbs.trying != 0, message.place});
    handle_own_messages();
}

void LockService::note_write(std::size_t local_rank, Place page) {
    const auto granted = last_granted_.find(local_rank);
    if (granted == last_granted_.end()) return;
    const std::optional<LockWord> lock = lock_at(granted->second);
    if (!lock || !(lock->word & LockWord::kWriter)) {
        last_granted_.erase(granted);
        return;
    }
    Escort& escort = known_[lock->place].escort;
    const auto list = escort.list();
    if (list.size() < escort.pages.size() && std::find(list.begin(), list.end(), page) == list.end())
        escort.pages[escort.count++] = page;
}

void LockService::forget_segment(Id segment) {
    directory_.forget_segment(segment);
    prefetchers_.erase(segment);
    std::erase_if(known_, [&](const auto& entry) { return entry.first.segment == segment; });
}

} // namespace yasmin::runtime
