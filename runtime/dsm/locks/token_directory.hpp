#pragma once

#include <list>
#include <set>
#include <unordered_map>

#include "runtime/dsm/wire.hpp"
#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {

/// The home's side of the locks that span hosts. One host has a lock's token for writing, or several have
/// it for reading, and each keeps it until another asks. Requests are served in turn. A lock has no entry if
/// its token is with the *owner* of its page token. An entry may name a holder that has given the token up.
class TokenDirectory {
public:
    using Send = std::function<void(Host to, const Message& message, Bytes payload)>;

    /// Of pages, in one message about page tokens.
    static std::uint64_t longest_run() { return kMaxPayload / page_size(); }
    static msg::LockIndex index_of(Run pages, std::uint64_t offset) {
        return (offset - pages.first * page_size()) / SegmentPlan::kLockSize;
    }
    /// Of the lock whose index is the first of `indices`.
    static std::uint64_t take_offset(Run pages, Bytes& indices);

    /// `send` may not call back.
    TokenDirectory(Host home, Send send) : home_(home), send_(std::move(send)) {}

    template <class Body>
    void receive(Host from, const Body& body) {
        Segment& segment = segment_named(body.place.segment);
        const Page page = segment.page_of(body.place.offset, home_);
        const auto [found, is_new] = segment.locks.try_emplace(body.place.offset);
        if (is_new) found->second.holders = {page.owner};
        take(from, body, found->second);
        serve(body.place, found->second);
        if (restore(body.place, found->second, page)) segment.locks.erase(found);
    }
    void receive(Host from, const msg::PageTokenRequest& request, Bytes payload);
    void receive(Host from, const msg::PageTokenReturn& answer, Bytes kept);

    /// The host that a request for the lock waits for.
    Host holder(Place lock);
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

        bool is_only_at(Host host) const {
            return queue.empty() && awaited.empty() && holders.size() == holders.count(host);
        }
    };
    struct Page {
        Host owner = 0;
        Host next = kNoHost; // while the page token is being revoked

        bool operator==(const Page&) const = default;
    };
    struct Segment {
        std::map<std::uint64_t, Entry> locks; // by offset
        PageTable<Page> pages;

        Page page_of(std::uint64_t offset, Host home);
        auto first_lock(std::uint64_t page) { return locks.lower_bound(page * page_size()); }
    };

    Segment& segment_named(Id id);
    void take(Host from, const msg::TokenRequest& request, Entry& entry);
    void take(Host from, const msg::TokenWithdraw& withdrawal, Entry& entry);
    static void take(Host from, const msg::TokenReturn& answer, Entry& entry);
    static void take(Host from, const msg::TokenInUse& answer, Entry& entry);
    static void take(Host from, const msg::TokenEvict& eviction, Entry& entry);
    void serve(Place place, Entry& entry);
    /// True if the entry is no longer needed.
    bool restore(Place place, const Entry& entry, Page page);
    static bool must_wait(const Request& request, const Entry& entry);
    bool revoke_for(const Request& request, Place place, Entry& entry);

    const Host home_;
    const Send send_;
    std::unordered_map<Id, Segment> segments_;
};

} // namespace yasmin::runtime
