#pragma once

#include "runtime/dsm/locks/lock_word.hpp"
#include "runtime/dsm/wire.hpp"
#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {

/// The token for all the locks in one page that have none of their own, as one host knows it. It starts at
/// the page's home, and exactly one host has it. There, a lock whose word is not known may be claimed with no
/// message. All zeroes is the state at the start.
struct PageToken {
    using State = std::uint32_t;

    static constexpr State kMoved = 1;   // it has left its home, or has come to another host
    static constexpr State kUsed = 2;    // a word of the page's locks may be known
    static constexpr State kClaimer = 4; // and up: threads inside `claim`

    std::atomic<State>& word;
    bool at_home = false;

    /// That of the page with this offset, among the `words` of `host`.
    static PageToken of(std::atomic<State>* words, const SegmentPlan& plan, std::uint64_t offset, Host host) {
        return {words[offset / page_size()], plan.home_of_lock(offset) == host};
    }

    bool is_here() const { return is_here(word); }

    /// If the page's token is here and the lock is not known, gives this host the lock's token.
    LockWord::Change claim(const LockWord& lock) const {
        if (!is_here()) return {};
        LockWord::Change change;
        if (is_here(word.fetch_add(kClaimer))) {
            note_used();
            change = lock.claim();
        }
        word -= kClaimer;
        return change;
    }

    // For the server.

    void note_used() const {
        if (!is_used()) word |= kUsed;
    }
    bool is_used() const { return word & kUsed; }
    /// False while a thread claims a lock, since that thread may be stopped.
    bool give_up() const {
        State state = word & (kClaimer - 1);
        return word.compare_exchange_strong(state, state ^ kMoved);
    }
    void take() const { word ^= kMoved; }

private:
    bool is_here(State state) const { return at_home != ((state & kMoved) != 0); }
};

} // namespace yasmin::runtime
