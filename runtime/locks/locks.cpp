#include "runtime/locks/locks.hpp"

#include <unistd.h>

#include "runtime/locks/private_lock_warning.hpp"
#include "runtime/profile/probes.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/cancellation.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

using deadlock::Awaited;
using Slot = ParkingLot::Slot;

// Most locks are held briefly, and a turn through the queue costs several cache misses.
constexpr int kSpinsBeforeQueueing = 16, kPausesBetweenSpins = 8;
constexpr Duration kNap = 10us;
// However short its time, a timed call waits this long to hear whether a lock on another host is free.
constexpr Duration kLeastTimeToTry = 10ms;

bool spin_for(const LockWord& lock, Access access) {
    for (int spin = 0; spin < kSpinsBeforeQueueing; ++spin) {
        const std::uint32_t state = lock.word.load(std::memory_order_relaxed);
        if ((state & LockWord::kSlow) || !lock.has_token(state, access)) return false;
        for (int pause = 0; pause < kPausesBetweenSpins; ++pause) relax_cpu();
        if (lock.lock_quickly(access)) return true;
    }
    return false;
}

/// Where ranks share processors, a queue hands the lock from one waiting thread to the next at the price of a
/// switch each, and never ends while each joins it again at once. Staying out of it lets it drain.
bool yield_for(const LockWord& lock, Access access) {
    SpinBudget spin_budget(settings().spin);
    for (const Time end = Clock::now() + settings().spin;
         lock.has_token(lock.word, access) && Clock::now() < end;) {
        if (!spin_budget.yield()) {
            const NoCancellation no_cancellation;
            std::this_thread::sleep_for(kNap);
        }
        if (lock.lock_quickly(access)) return true;
    }
    return false;
}

Host home_of(const void* address) {
    const Segment& segment = *segment_index.find(address);
    return segment.layout().home_of(segment.offset_of(address)).host;
}

/// At least as many as wait for a condition that spans hosts, so that signalling none needs no message. Null
/// unless its bytes are coherent. Those who signal count down, since a condition may be freed once they have.
std::atomic<std::uint64_t>* waiter_count(void* condition) {
    const bool is_coherent = segment_index.find(condition)->plan().kind == SCI_COHERENT;
    return is_coherent ? static_cast<std::atomic<std::uint64_t>*>(condition) : nullptr;
}

/// Within one host a lock's bytes are its state, and that has no bits for tokens.
void require_zeroed(const void* address, const LockWord& word) {
    if (word.spans_hosts || !(word.word & ~(LockWord::kHolders | LockWord::kQueued))) return;
    misuse(
        SCI_ERR_STATE,
        "the lock at {} was never zeroed, or has been overwritten (it holds {:#x}), so waiting for it would "
        "deadlock; take its memory from sci_heap_calloc, or clear it before its first use",
        address, word.word.load());
}

Mapping map_parking_lot(Services& services) {
    const std::size_t ranks = services.job.local_size, size = ParkingLot::size_for(ranks);
    return Mapping::of_file(services.server.share(kParkingLotId, size, ranks).get(), size);
}

} // namespace

/// A slot of this rank's, for the length of one wait.
class Locks::Reservation {
public:
    explicit Reservation(Locks& locks) : locks_(locks) {
        const std::scoped_lock guard(locks_.slots_latch_);
        if (locks_.free_slots_.empty()) locks_.free_slots_.push_back(locks_.slots_used_++);
        number_ = locks_.free_slots_.back();
        locks_.free_slots_.pop_back();
        if (number_ >= ParkingLot::kSlotsPerRank)
            die(fmt::format("more than {} threads wait for locks", ParkingLot::kSlotsPerRank));
    }
    Reservation(const Reservation&) = delete;
    ~Reservation() {
        const std::scoped_lock guard(locks_.slots_latch_);
        locks_.free_slots_.push_back(number_);
    }

    std::size_t number() const { return number_; }
    Slot& slot() const { return locks_.host_locks_.lot().slot(locks_.services_.job.local_rank(), number_); }

private:
    Locks& locks_;
    std::size_t number_ = 0;
};

Locks::Locks(Services& services)
    : services_(services),
      private_name_(~static_cast<Id>(services.job.rank)),
      owner_(LockWord::owner(services.job.local_rank())),
      parking_lot_(map_parking_lot(services)),
      host_locks_(
          *reinterpret_cast<ParkingLot*>(parking_lot_.data()), services.server.control_block(),
          [this](const Message& message, Bytes payload) { services_.server.post(message, payload); }) {}

void Locks::note_private_lock(const void* address) {
    if (!has_used_private_lock_.exchange(true)) warn_of_private_lock(services_, address);
}

bool Locks::lock_slowly(void* address, Access access, Time deadline) {
    const LockWord word = word_at(address);
    require_zeroed(address, word);
    if (!contend(address, word, access, deadline)) return false;
    if (access == Access::write) word.word += owner_;
    return true;
}

Access Locks::own_access(const LockWord& word) const {
    const LockWord::State state = word.word;
    const Access access = word.inside(state);
    return access == Access::write && (state & LockWord::kHolders) != LockWord::kWriter + owner_
               ? Access::none
               : access;
}

void Locks::unlock_slowly(void* address) {
    const LockWord word = word_at(address);
    const Access access = own_access(word);
    if (access == Access::write) word.word -= owner_;
    if (access != Access::none && host_locks_.unlock(word)) return;
    misuse(
        SCI_ERR_STATE,
        "this rank does not hold the lock at {}; only the rank that took a lock may unlock it, and only once",
        address);
}

bool Locks::contend(const void* address, const LockWord& word, Access access, Time deadline) {
    if (word.spans_hosts && !(word.word & LockWord::kKnown)) {
        const Segment& segment = *segment_index.find(address);
        host_locks_.claim(word, PageToken::of(segment.metadata().page_tokens(), segment.plan(),
                                              word.place.offset, services_.job.host()));
        if (word.lock_quickly(access)) return true;
    }
    if (deadline == kAtOnce && LockWord::conflicts(word.word, access)) return false;
    const profile::Wait profiled(profile::Activity::lock, word.place);
    if (deadline == kAtOnce) return acquire(address, word, access, true, kNever);
    if (word.spans_hosts && deadline != kNever) {
        if (acquire(address, word, access, true, std::max(deadline, Clock::now() + kLeastTimeToTry)))
            return true;
        if (Clock::now() >= deadline) return false;
    }
    return (services_.waiter.crowded() ? yield_for(word, access) : spin_for(word, access)) ||
           acquire(address, word, access, false, deadline);
}

bool Locks::acquire(const void* address, const LockWord& word, Access access, bool trying, Time deadline) {
    const Reservation reservation(*this);
    const DebugLockWait shown(reservation.number(), address, !segment_index.find(address));
    HostLocks::Acquisition acquisition(host_locks_, word, reservation.slot(), access, trying,
                                       {word.spans_hosts ? gettid() : 0, locks_held != 0});
    while (!acquisition.advance()) {
        EventCount* const event_count = acquisition.event_count();
        const Awaited awaited =
            event_count && !trying ? Awaited::at(Awaited::Kind::lock, address) : Awaited();
        // Other ranks reach memory that is not paged through this rank, so it must then go on polling.
        const bool for_server = acquisition.awaits_token() && segment_index.all_paged();
        if (!services_.waiter.until([&] { return acquisition.can_advance(); }, {.event_count = event_count,
                                                                                .unannounced = !event_count,
                                                                                .for_server = for_server,
                                                                                .deadline = deadline,
                                                                                .awaited = awaited})) {
            acquisition.give_up();
        }
    }
    return acquisition.succeeded();
}

bool Locks::await_here(Place condition, void* mutex, Waiter::WaitOptions options) {
    const Reservation reservation(*this);
    ParkingLot& lot = host_locks_.lot();
    Slot& slot = reservation.slot();
    lot.await_signal(condition, slot);
    unlock(mutex);
    bool signalled = false;
    const AtExit leave{[&] {
        if (signalled) return;
        lot.withdraw(condition, slot);
        if (slot.state == Slot::State::served) lot.signal(condition, false); // it must not use up a signal
    }};
    options.event_count = &slot.event_count;
    return signalled = services_.waiter.until([&] { return slot.state != Slot::State::waiting; }, options);
}

bool Locks::await_at_home(void* address, void* mutex, const Waiter::WaitOptions& options) {
    const Place condition = word_at(address).place;
    const Host home = home_of(address);
    const Time deadline = options.deadline;
    Messaging::Request request(*services_.messaging);
    const bool sent = services_.messaging->await_room(home, deadline);
    if (sent) request.send(home, msg::AwaitSignal{condition});
    const bool queued =
        sent && services_.waiter.until([&] { return request.replies() > 0; }, {.deadline = deadline});
    // Only now, or a signal that counts this thread off could reach the home before it.
    if (auto* waiters = waiter_count(address); waiters && queued) ++*waiters;
    unlock(mutex);
    bool signalled = false;
    const AtExit leave{[&] {
        if (sent && !signalled) request.send(home, msg::CancelAwait{condition});
    }};
    return signalled = queued && services_.waiter.until([&] { return request.result() != 0; }, options);
}

bool Locks::await_signal(void* condition, void* mutex, Time deadline) {
    if (own_access(word_at(mutex)) != Access::write)
        misuse(SCI_ERR_STATE, "this rank does not hold the mutex at {}; lock it before waiting", mutex);
    pthread_testcancel();
    const LockWord named = word_at(condition);
    const profile::Wait profiled(profile::Activity::condition, named.place);
    const AtExit relock{[&] {
        try {
            lock(mutex, Access::write);
        } catch (const ApiError& error) { // the caller cannot be left without its mutex
            die(error.what());
        }
    }};
    const Waiter::WaitOptions options{.cancellable = true,
                                      .deadline = deadline,
                                      .awaited = Awaited::at(Awaited::Kind::condition, condition)};
    return named.spans_hosts ? await_at_home(condition, mutex, options)
                             : await_here(named.place, mutex, options);
}

void Locks::signal(void* condition, bool all) {
    const LockWord named = word_at(condition);
    if (!named.spans_hosts) return host_locks_.lot().signal(named.place, all);
    if (auto* waiters = waiter_count(condition)) {
        std::uint64_t count = *waiters;
        while (count > 0 && !waiters->compare_exchange_weak(count, all ? 0 : count - 1)) {
        }
        if (count == 0) return;
    }
    const bool synchronising = services_.server.control_block().write_epoch.is_past(0);
    services_.messaging->post(home_of(condition), message_of(msg::Signal{named.place, all, synchronising}),
                              synchronising ? Delivery::synchronising : Delivery::direct);
}

} // namespace yasmin::runtime
