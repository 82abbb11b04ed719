#include "runtime/dsm/locks/token_directory.hpp"

#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

void TokenDirectory::take(Host from, const msg::TokenRequest& request, Entry& entry) {
    if (request.access != Access::read && request.access != Access::write)
        fail("a lock message is malformed");
    if (request.trying && entry.blocking > 0)
        return send_(from, message_of(msg::TokenRefusal{request.place}));
    entry.queue.push_back({from, request.access, request.trying != 0});
    entry.blocking += !request.trying;
}

void TokenDirectory::take(Host from, const msg::TokenWithdraw& withdrawal, Entry& entry) {
    const auto request = std::find_if(entry.queue.begin(), entry.queue.end(), [&](const Request& other) {
        return other.host == from && !other.trying;
    });
    if (request == entry.queue.end()) return;
    --entry.blocking;
    if (request != entry.queue.begin()) {
        entry.queue.erase(request);
        return send_(from, message_of(msg::TokenRefusal{withdrawal.place}));
    }
    // Its revocations are under way, and would keep others out until the holders unlock.
    request->trying = entry.refuse_first = true;
    for (const Host holder : entry.holders) {
        if (holder != from) send_(holder, message_of(msg::CancelRevoke{withdrawal.place}));
    }
}

void TokenDirectory::take(Host from, const msg::TokenReturn& answer, Entry& entry) {
    if (entry.awaited-- == 0) fail("a lock came back that was not revoked");
    entry.exclusive = false;
    if (answer.kept == Access::none) entry.holders.erase(from);
}

void TokenDirectory::take(Host, const msg::TokenInUse&, Entry& entry) {
    if (entry.awaited-- == 0) fail("a lock came back that was not revoked");
    entry.refuse_first = true;
}

void TokenDirectory::take(Host from, const msg::TokenEvict&, Entry& entry) {
    if (entry.holders.erase(from) == 0) fail("a lock came back that was not out");
    entry.exclusive = false;
}

/// Revokes the tokens that stand in the way, and tells whether there were any.
bool TokenDirectory::revoke_for(const Request& request, Place place, Entry& entry) {
    const bool writes = request.access == Access::write;
    if (!writes && !entry.exclusive) return false;
    for (const Host holder : entry.holders) {
        if (holder == request.host) continue;
        send_(holder,
              message_of(msg::TokenRevoke{place, writes ? Access::none : Access::read, request.trying}));
        ++entry.awaited;
    }
    return entry.awaited > 0;
}

bool TokenDirectory::serve(Place place, Entry& entry) {
    while (entry.awaited == 0 && !entry.queue.empty()) {
        const Request next = entry.queue.front();
        if (std::exchange(entry.refuse_first, false)) {
            send_(next.host, message_of(msg::TokenRefusal{place}));
        } else if (revoke_for(next, place, entry)) {
            break;
        } else {
            entry.holders.insert(next.host);
            entry.exclusive |= next.access == Access::write;
            send_(next.host, message_of(msg::TokenGrant{place, next.access}));
        }
        entry.blocking -= !next.trying;
        entry.queue.pop_front();
    }
    YASMIN_INVARIANT(!entry.exclusive || entry.holders.size() == 1);
    if (!entry.queue.empty() || entry.holders.size() > entry.holders.count(home_)) return false;
    if (!entry.exclusive) send_(home_, message_of(msg::TokenRestore{place}));
    return true;
}

Host TokenDirectory::holder(Place lock) const {
    const auto locks = segments_.find(lock.segment);
    if (locks == segments_.end() || !locks->second.contains(lock.offset)) return home_;
    const Entry& entry = locks->second.at(lock.offset);
    for (const Host holder : entry.holders) {
        if (entry.queue.empty() || holder != entry.queue.front().host) return holder;
    }
    return home_;
}

} // namespace yasmin::runtime
