#pragma once

#include <set>

#include "runtime/dsm/outbox.hpp"

namespace yasmin::runtime {

/// Decides whose turn it is, by Ricart and Agrawala's mutual exclusion. A host asks only its rivals, so hosts
/// that contend for different things have their turns at the same time. Older requests go first.
class TurnOrder {
public:
    explicit TurnOrder(Outbox& outbox) : outbox_(outbox) {}

    bool is_waiting() const { return ticket_ != 0 && !awaited_.empty(); }
    bool has_turn() const { return ticket_ != 0 && awaited_.empty(); }
    /// Whether all these hosts know of this host's request or turn.
    bool has_asked(const std::set<Host>& hosts) const { return std::ranges::includes(asked_, hosts); }
    bool is_wanted() const { return !deferred_.empty(); }

    /// Requests a turn, or extends the request that waits to more rivals.
    void ask(const std::set<Host>& rivals, bool invites) {
        if (ticket_ == 0) ticket_ = ++clock_;
        for (const Host rival : rivals) {
            if (!asked_.insert(rival).second) continue;
            awaited_.insert(rival);
            outbox_.compose(rival, message_of(msg::TurnRequest{ticket_, invites}));
        }
    }

    /// Ends the turn, or withdraws the request.
    void leave(bool paid) {
        for (const auto& [host, ticket] : std::exchange(deferred_, {})) grant(host, ticket, paid);
        ticket_ = 0;
        asked_.clear();
        awaited_.clear();
    }

    /// `paid` is what to say of this host's last turn, if the answer is given at once.
    void take(Host from, const msg::TurnRequest& request, bool paid) {
        clock_ = std::max(clock_, request.ticket);
        const bool goes_first = has_turn() || (is_waiting() && std::pair(ticket_, outbox_.self()) <
                                                                   std::pair(request.ticket, from));
        goes_first ? void(deferred_[from] = request.ticket) : grant(from, request.ticket, paid);
    }
    /// False if it answers a request that was withdrawn.
    bool take(Host from, const msg::TurnGrant& grant) {
        return grant.ticket == ticket_ && awaited_.erase(from) > 0;
    }

private:
    void grant(Host to, std::uint64_t ticket, bool paid) {
        outbox_.compose(to, message_of(msg::TurnGrant{ticket, paid}));
    }

    Outbox& outbox_;
    std::uint64_t clock_ = 0, ticket_ = 0; // a Lamport clock, and its value at the request
    std::set<Host> asked_, awaited_;
    std::map<Host, std::uint64_t> deferred_;
};

} // namespace yasmin::runtime
