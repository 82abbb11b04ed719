#include "runtime/dsm/locks/token_directory.hpp"

#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

void TokenDirectory::take(Host from, const msg::TokenRequest& request, Entry& entry) {
    if (request.access != Access::read && request.access != Access::write)
        fail("a lock message is malformed");
    if (request.trying && entry.blocking > 0)
        return send_(from, message_of(msg::TokenRefusal{request.place}), {});
    entry.queue.push_back({from, request.access, request.trying != 0});
    entry.blocking += !request.trying;
}

void TokenDirectory::take(Host from, const msg::TokenWithdraw& withdrawal, Entry& entry) {
    const auto request = std::find_if(entry.queue.begin(), entry.queue.end(),
                                      [&](const Request& other) { return other.host == from; });
    if (request == entry.queue.end()) return;
    // The first request's revocations would keep others out until the holders unlock.
    if (request == entry.queue.begin() && !std::exchange(entry.cancelled, true)) {
        entry.found_in_use = false;
        for (const Host holder : entry.awaited)
            send_(holder, message_of(msg::CancelRevoke{withdrawal.place}), {});
    }
    entry.blocking -= !request->trying;
    entry.queue.erase(request);
    send_(from, message_of(msg::TokenRefusal{withdrawal.place}), {});
}

void TokenDirectory::take(Host from, const msg::TokenReturn& answer, Entry& entry) {
    if (entry.awaited.erase(from) == 0) fail("a lock came back that was not revoked");
    entry.exclusive = false;
    if (answer.kept == Access::none) entry.holders.erase(from);
}

void TokenDirectory::take(Host from, const msg::TokenInUse&, Entry& entry) {
    if (entry.awaited.erase(from) == 0) fail("a lock came back that was not revoked");
    entry.found_in_use = !entry.cancelled;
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
              message_of(msg::TokenRevoke{
                  place, writes ? Access::none : Access::read, request.trying, {}, request.host}),
              {});
        entry.awaited.insert(holder);
    }
    return !entry.awaited.empty();
}

/// Readers need not wait for other readers to answer a cancelled revocation, which a stalled host never
/// would.
bool TokenDirectory::must_wait(const Request& request, const Entry& entry) {
    return !entry.awaited.empty() && (!entry.cancelled || request.access == Access::write ||
                                      entry.exclusive || entry.awaited.contains(request.host));
}

void TokenDirectory::serve(Place place, Entry& entry) {
    entry.cancelled &= !entry.awaited.empty();
    while (!entry.queue.empty() && !must_wait(entry.queue.front(), entry)) {
        const Request next = entry.queue.front();
        if (std::exchange(entry.found_in_use, false)) {
            send_(next.host, message_of(msg::TokenRefusal{place}), {});
        } else if (revoke_for(next, place, entry)) {
            break;
        } else {
            entry.holders.insert(next.host);
            entry.exclusive |= next.access == Access::write;
            send_(next.host, message_of(msg::TokenGrant{place, next.access}), {});
        }
        entry.blocking -= !next.trying;
        entry.queue.pop_front();
    }
    YASMIN_INVARIANT(!entry.exclusive || entry.holders.size() == 1);
}

/// Entries stay while the page token moves, since its last owner cannot name a token that is on its way.
bool TokenDirectory::restore(Place place, const Entry& entry, Page page) {
    if (page.next != kNoHost || !entry.is_only_at(page.owner)) return false;
    if (!entry.exclusive) send_(page.owner, message_of(msg::TokenRestore{place}), {});
    return true;
}

Host TokenDirectory::holder(Place lock) {
    const auto segment = segments_.find(lock.segment);
    if (segment == segments_.end()) return home_;
    const auto found = segment->second.locks.find(lock.offset);
    if (found == segment->second.locks.end()) return segment->second.page_of(lock.offset, home_).owner;
    const Entry& entry = found->second;
    const std::set<Host>& hosts = entry.awaited.empty() ? entry.holders : entry.awaited;
    return hosts.empty() ? home_ : *hosts.begin();
}

} // namespace yasmin::runtime
