#pragma once

#include <list>
#include <set>
#include <unordered_map>

#include "runtime/dsm/wire.hpp"

namespace yasmin::runtime {

/// The home's side of the locks that span hosts. One host has a lock's token for writing, or several have
/// it for reading, and each keeps it until another asks. Requests are served in turn. A lock whose token is
/// at the home alone has no entry.
class TokenDirectory {
public:
    using Send = std::function<void(Host to, const Message& message)>;

    /// `send` may not call back.
    TokenDirectory(Host home, Send send) : home_(home), send_(std::move(send)) {}

    template <class Body>
    void receive(Host from, const Body& body) {
        Locks& locks = segments_[body.place.segment];
        const auto [found, is_new] = locks.try_emplace(body.place.offset);
        if (is_new) found->second.holders = {home_};
        take(from, body, found->second);
        if (serve(body.place, found->second)) locks.erase(found);
    }

    /// The host that a request for the lock waits for.
    Host holder(Place lock) const;
    void forget(Id segment) { segments_.erase(segment); }

private:
    struct Request {
        Host host;
        Access access;
        bool trying;
    };
    struct Entry {
        std::set<Host> holders;
        std::list<Request> queue;
        std::set<Host> awaited;     // have not answered a revocation
        std::uint32_t blocking = 0; // requests that are not just trying
        bool exclusive = true;
        bool found_in_use = false; // by the first request's revocations
        bool cancelled = false;    // the request that caused the revocations is withdrawn
    };
    using Locks = std::unordered_map<std::uint64_t, Entry>; // by offset

    void take(Host from, const msg::TokenRequest& request, Entry& entry);
    void take(Host from, const msg::TokenWithdraw& withdrawal, Entry& entry);
    static void take(Host from, const msg::TokenReturn& answer, Entry& entry);
    static void take(Host from, const msg::TokenInUse& answer, Entry& entry);
    static void take(Host from, const msg::TokenEvict& eviction, Entry& entry);
    /// True if the entry is no longer needed.
    bool serve(Place place, Entry& entry);
    static bool must_wait(const Request& request, const Entry& entry);
    bool revoke_for(const Request& request, Place place, Entry& entry);

    const Host home_;
    const Send send_;
    std::unordered_map<Id, Locks> segments_;
};

} // namespace yasmin::runtime
