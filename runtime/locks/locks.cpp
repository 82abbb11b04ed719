#include "runtime/locks/locks.hpp"

#include "runtime/profile/probes.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

using Spot = ParkingLot::Spot;

// Most locks are held briefly, and a turn through the queue costs several cache misses.
constexpr int kSpinsBeforeQueueing = 16, kPausesBetweenSpins = 8;
constexpr Duration kNap = 10us;

bool spin_for(const LockWord& lock, Access access) {
    for (int spin = 0; spin < kSpinsBeforeQueueing; ++spin) {
        const std::uint32_t state = lock.word.load(std::memory_order_relaxed);
        if ((state & LockWord::kSlow) || !lock.has_token(state, access)) return false;
        for (int pause = 0; pause < kPausesBetweenSpins; ++pause) relax_cpu();
        if (lock.take_quickly(access)) return true;
    }
    return false;
}

/// Where ranks share processors, a queue hands the lock from one waiting thread to the next at the price of a
/// switch each, and never ends while each joins it again at once. Standing aside lets it run dry.
bool yield_for(const LockWord& lock, Access access) {
    SpinBudget spin_budget(settings().spin);
    for (const Time end = Clock::now() + settings().spin;
         lock.has_token(lock.word, access) && Clock::now() < end;) {
        if (!spin_budget.yield()) std::this_thread::sleep_for(kNap);
        if (lock.take_quickly(access)) return true;
    }
    return false;
}

std::uint32_t home_of(const void* address) {
    const Segment& segment = *segment_index.find(address);
    return segment.layout().home_of(segment.offset_of(address)).host;
}

} // namespace

/// A spot of this rank's, for the length of one wait.
class Locks::Reservation {
public:
    explicit Reservation(Locks& locks) : locks_(locks) {
        const std::scoped_lock guard(locks_.spots_latch_);
        if (locks_.free_spots_.empty()) locks_.free_spots_.push_back(locks_.spots_used_++);
        number_ = locks_.free_spots_.back();
        locks_.free_spots_.pop_back();
        if (number_ >= ParkingLot::kSpotsPerRank)
            die(fmt::format("more than {} threads wait for locks", ParkingLot::kSpotsPerRank));
    }
    Reservation(const Reservation&) = delete;
    ~Reservation() {
        const std::scoped_lock guard(locks_.spots_latch_);
        locks_.free_spots_.push_back(number_);
    }

    std::size_t number() const { return number_; }
    Spot& spot() const { return locks_.lot().spot(locks_.services_.job.local_rank(), number_); }
    bool served() const { return spot().state == Spot::State::served; }

    /// False if the deadline came first.
    bool wait(Time deadline) const {
        Spot& own = spot();
        return locks_.services_.waiter.until([&] { return own.state != Spot::State::waiting; },
                                             {.event_count = &own.event_count, .deadline = deadline});
    }

private:
    Locks& locks_;
    std::size_t number_ = 0;
};

Locks::Locks(Services& services) : services_(services), private_name_(~static_cast<Id>(services.job.rank)) {
    const std::size_t ranks = services.job.local_size, size = ParkingLot::size_for(ranks);
    memory_ = Mapping::of_file(services.server.share(kParkingLotId, size, ranks).get(), size);
}

void Locks::ask_for_review(const LockWord& lock) {
    services_.server.post({.kind = Control::Kind::review_lock, .place = lock.place});
}

bool Locks::wait_for(const void* address, const LockWord& lock, Access access, Time deadline) {
    if (lock.spans_hosts && lock.word == 0 && home_of(address) == services_.job.host()) {
        lock.start_at_home();
        if (lock.take_quickly(access)) return true;
    }
    const bool trying = deadline == kAtOnce;
    if (trying && LockWord::conflicts(lock.word, access)) return false;
    const profile::Wait profiled(profile::Activity::lock, lock.place);
    if (!trying && (services_.waiter.crowded() ? yield_for(lock, access) : spin_for(lock, access)))
        return true;
    const Reservation reservation(*this);
    const DebugLockWait shown(reservation.number(), address, !segment_index.find(address));
    if (lot().enqueue(lock, reservation.spot(), access, trying)) ask_for_review(lock);
    if (!reservation.wait(trying ? kNever : deadline) && lot().withdraw(lock, reservation.spot()))
        ask_for_review(lock);
    // ThreadSanitizer cannot follow a hand-over that passes through another process, but sees this.
    (void)lock.word.load(std::memory_order_acquire);
    return reservation.served();
}

bool Locks::await_here(Place condition, void* mutex, Time deadline) {
    const Reservation reservation(*this);
    lot().await_signal(condition, reservation.spot());
    release(mutex);
    if (!reservation.wait(deadline)) lot().withdraw(condition, reservation.spot());
    return reservation.served();
}

bool Locks::await_at_home(Place condition, std::uint32_t home, void* mutex, Time deadline) {
    Messaging::Request pending_request(*services_.messaging);
    pending_request.ask(home, {.kind = kAwaitSignal, .place = condition});
    services_.waiter.until([&] { return pending_request.answers() > 0; });
    release(mutex);
    const auto over = [&] { return pending_request.answers() == 2; };
    if (!services_.waiter.until(over, {.deadline = deadline})) {
        pending_request.ask(home, {.kind = kCancelAwait, .place = condition});
        services_.waiter.until(over);
    }
    return pending_request.result() != 0;
}

bool Locks::await_signal(void* condition, void* mutex, Time deadline) {
    if (!(lock_at(mutex).word & LockWord::kWriter)) throw ApiError{SCI_ERR_STATE};
    const LockWord named = lock_at(condition);
    const profile::Wait profiled(profile::Activity::condition, named.place);
    const bool signalled = named.spans_hosts ? await_at_home(named.place, home_of(condition), mutex, deadline)
                                             : await_here(named.place, mutex, deadline);
    services_.server.control_block()
        .barriers_passed(services_.job.local_rank())
        .fetch_add(1, std::memory_order_relaxed);
    acquire(mutex, Access::write);
    return signalled;
}

void Locks::signal(void* condition, bool all) {
    const LockWord named = lock_at(condition);
    if (!named.spans_hosts) return lot().signal(named.place, all);
    const bool relayed = services_.server.control_block().release_news != 0;
    services_.messaging->tell(home_of(condition),
                              {.kind = kSignal, .flags = all, .count = relayed, .place = named.place}, {},
                              relayed ? Messaging::Route::relayed : Messaging::Route::direct);
}

} // namespace yasmin::runtime
