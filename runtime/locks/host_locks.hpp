#pragma once

#include <functional>

#include "runtime/dsm/locks/page_token.hpp"
#include "runtime/ipc/control_block.hpp"
#include "runtime/locks/parking_lot.hpp"

namespace yasmin::runtime {

/// The steps that a rank's threads take with locks when the quick ones fail. None of them waits for a lock
/// or for the server, so the simulation takes them too.
class HostLocks {
public:
    /// Sends a message to the host's server.
    using Post = std::function<void(const Message& message, Bytes payload)>;

    struct Caller {
        int thread = 0;
        bool holds_locks = false; // only a hint
    };

    /// One thread's way into a lock.
    class Acquisition {
    public:
        /// One that is `trying` waits for no holder.
        Acquisition(HostLocks& locks, const LockWord& lock, ParkingLot::Slot& slot, Access access,
                    bool trying, Caller caller)
            : locks_(locks), lock_(lock), slot_(slot), access_(access), trying_(trying), caller_(caller) {}

        /// Goes as far as it can. True when it is over.
        bool advance();
        bool can_advance() const;
        /// What is notified when it can advance again. Null if nothing is, for the moment that a word is
        /// frozen.
        EventCount* event_count() const;
        bool awaits_token() const { return stage_ == Stage::pending; }
        /// Ends it, which may still turn out a success.
        void give_up();
        bool succeeded() const { return stage_ == Stage::inside; }

    private:
        enum class Stage { entering, held_back, queued, pending, inside, failed };

        Stage next_stage();
        Stage enter();
        Stage demand_token();

        HostLocks& locks_;
        const LockWord lock_;
        ParkingLot::Slot& slot_;
        const Access access_;
        const bool trying_;
        const Caller caller_;
        Stage stage_ = Stage::entering;
        LockWord::State revocation_ = 0; // the one that holds it back
    };

    HostLocks(ParkingLot& lot, ControlBlock& control_block, Post post)
        : lot_(lot), control_block_(control_block), post_(std::move(post)) {}

    ParkingLot& lot() const { return lot_; }

    /// For a lock that is not known: takes its token, if the host has that of its page.
    void claim(const LockWord& lock, const PageToken& page_token);
    /// False if no thread is inside.
    bool unlock(const LockWord& lock);

private:
    void announce(const LockWord& lock, LockWord::Change change);

    ParkingLot& lot_;
    ControlBlock& control_block_;
    const Post post_;
    Latch latch_;
    std::vector<Place> unreported_;
};

} // namespace yasmin::runtime
