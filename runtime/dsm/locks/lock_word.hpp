#pragma once

#include <atomic>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// A lock as one host knows it: one word, which its ranks and its server change only by compare-and-swap, so
/// that none of them ever waits for another to finish a change. Mutexes are locks that are only ever taken
/// for writing.
///
/// A thread first takes the lock among the threads of its host. If the lock spans hosts, the thread is
/// *pending* until the host has a token that covers its access, and only then is it inside. Threads that come
/// while the token is being revoked queue until that has ended; whoever leaves the lock free gives the token
/// up.
///
/// While a writer is inside, the bits that count readers may hold its *owner*, which stands for its rank.
/// Only the quick steps know of owners: it is added after a slow way in, and removed before a slow way out.
struct LockWord {
    using State = std::uint32_t;

    static constexpr State kWriter = 1, kQueued = 2;
    static constexpr State kMayRead = 4, kMayWrite = 8;          // the host's token
    static constexpr State kWriteRevoked = 16, kAllRevoked = 32; // what another host waits for
    static constexpr State kWanted = 64, kTried = 128;           // how pending threads wait
    static constexpr State kUnsent = 256;                        // no request has been sent for those yet
    static constexpr State kKnown = 512;                         // without it, the PageToken decides
    static constexpr State kFrozen = 1024;                       // the server is about to clear the word
    static constexpr State kReported = 2048;                     // in the first word of a page of them
    static constexpr State kRound = 4096, kRounds = 3 * kRound;  // counts revocations
    static constexpr State kReader = 4 * kRound;                 // and up: how many
    static constexpr State kHolders = kWriter | ~(kReader - 1), kToken = kMayRead | kMayWrite;
    static constexpr State kRevoked = kWriteRevoked | kAllRevoked, kDemand = kWanted | kTried | kUnsent;
    static constexpr State kSlow = kQueued | kRevoked | kFrozen;

    struct Change {
        State before = 0, after = 0;

        bool touches(State bits) const { return (before ^ after) & bits; }
    };
    struct Demand {
        Access access = Access::none;
        bool trying = false;
    };

    std::atomic<State>& word;
    bool spans_hosts = false;
    Place place;

    static State holder(Access access) { return access == Access::write ? kWriter : kReader; }
    static State owner(std::size_t local_rank) { return (local_rank + 1) * kReader; }
    static Access held(State state) {
        return state & kWriter ? Access::write : state & kHolders ? Access::read : Access::none;
    }
    static bool conflicts(State state, Access access) {
        return state & (access == Access::write ? kHolders : kWriter);
    }
    /// Whether a thread may take the lock among those of its host without queueing.
    static bool is_free_for(State state, Access access) {
        return !(state & kSlow) && !conflicts(state, access);
    }
    bool has_token(State state, Access access) const {
        return !spans_hosts || (state & (access == Access::write ? kMayWrite : kMayRead));
    }
    static Access token(State state) {
        return state & kMayWrite ? Access::write : state & kMayRead ? Access::read : Access::none;
    }
    /// The access of the threads that are inside.
    Access inside(State state) const { return has_token(state, held(state)) ? held(state) : Access::none; }
    static Demand demand(State state) {
        return state & (kWanted | kTried) ? Demand{held(state), !(state & kWanted)} : Demand{};
    }

    /// Replaces the state by `next(state)`, which may be called several times.
    template <class Next>
    Change update(const Next& next) const {
        Change change{word.load()};
        do {
            change.after = next(change.before);
        } while (!word.compare_exchange_weak(change.before, change.after));
        return change;
    }

    // For threads.

    /// Enters if the lock is free, the token is here, and nobody waits.
    bool lock_quickly(Access access, State owner = 0) const {
        State state = word.load(std::memory_order_relaxed);
        while (is_free_for(state, access) && has_token(state, access)) {
            if (word.compare_exchange_weak(state,
                                           state + (access == Access::write ? kWriter + owner : kReader)))
                return true;
        }
        return false;
    }

    /// Leaves if a reader or this owner's writer is inside, and nobody waits.
    bool unlock_quickly(State owner = 0) const {
        for (State state = word.load(std::memory_order_relaxed);;) {
            const bool writes = (state & (kSlow | kDemand | kHolders)) == kWriter + owner;
            if (!writes && ((state & (kSlow | kDemand | kWriter)) || state < kReader)) return false;
            if (word.compare_exchange_weak(state, state - (writes ? kWriter + owner : kReader))) return true;
        }
    }

    /// The state after some holders have left and others have come in their place.
    State handed_on(State state, State leaving, State coming) const {
        state -= leaving;
        if (!(state & kHolders)) state &= ~kDemand;
        state += coming;
        const Access keep = state & kAllRevoked ? Access::none : Access::read;
        return (state & kRevoked) && !is_in_use(state, keep) ? lowered(state, keep) : state;
    }

    /// For a holder: tells the server that it is pending, if it is. One that only tries gets no kTried
    /// while another is prepared to wait, and loses it when one comes.
    Change demand_token(Access access, bool trying) const {
        return update([&](State state) {
            if (has_token(state, access) || (state & (trying ? kWanted | kTried : kWanted))) return state;
            return (state & ~kTried) | kUnsent | (trying ? kTried : kWanted);
        });
    }

    /// For PageToken::claim, which must come before anything else that may change the word.
    Change claim() const {
        return update(
            [&](State state) { return state & (kKnown | kFrozen) ? state : granted(state, Access::write); });
    }

    // For the server.

    void grant(Access access) const {
        update([&](State state) { return granted(state, access); });
    }
    /// Turns away those that try, unless they came after the request.
    void refuse() const {
        update([](State state) { return state & kUnsent ? state : state & ~kTried; });
    }
    /// What to request now.
    Demand take_demand() const { return demand(word.fetch_and(~kUnsent)); }

    /// Lowers the token and returns true if the lock is not in use. If it is, the holders will lower it,
    /// unless `trying`.
    bool revoke(Access keep, bool trying) const {
        const Change change = update([&](State state) {
            if (!is_in_use(state, keep)) return lowered(state, keep);
            if (trying) return state;
            return (state & ~kRounds) | ((state + kRound) & kRounds) |
                   (keep == Access::none ? kAllRevoked : kWriteRevoked);
        });
        return !is_in_use(change.before, keep);
    }
    /// Makes the word unknown if nobody uses it and the host has exactly this token. Returns the new state.
    State forget_if_idle(Access with_token) const {
        const auto next = [&](State state) {
            return token(state) == with_token && !(state & (kHolders | kSlow)) ? state & ~(kKnown | kToken)
                                                                               : state;
        };
        const State state = word;
        return next(state) == state ? state : update(next).after;
    }
    /// False if the holders have lowered the token already.
    bool cancel_revoke() const { return word.fetch_and(~kRevoked) & kRevoked; }

private:
    bool is_in_use(State state, Access keep) const { return inside(state) > keep; }
    static State lowered(State state, Access keep) {
        return state & ~(kRevoked | (keep == Access::none ? kToken : kMayWrite));
    }
    State granted(State state, Access access) const {
        state |= kKnown | (access == Access::write ? kToken : kMayRead);
        return has_token(state, held(state)) ? state & ~kDemand : state;
    }
};

} // namespace yasmin::runtime
