#pragma once

#include <list>
#include <unordered_map>

#include "runtime/dsm/msi/copy_log.hpp"
#include "runtime/dsm/pages.hpp"

namespace yasmin::runtime {

/// One host's part in an MSI protocol with forwarding, which keeps a segment sequentially consistent: each
/// page has one writing host, or any number of reading hosts.
///
/// A page's *owner* is the host that last asked to write it, and at first its home. The owner has the
/// contents, knows who shares them, and serves the requests for the page in turn. Grants and invalidations
/// thus come from one host, and cannot overtake each other. The home only puts the owners in order: it
/// forwards each request to the last, where it waits if the page has yet to come.
///
/// Every rule is about single pages; runs only save work.
class MsiPages final : public Pages {
public:
    explicit MsiPages(const Context& context);

    Access access(std::uint64_t page) override { return table_[page].access; }
    void request(Run pages, Access level) override;
    bool is_requested(std::uint64_t page) override { return table_[page].requested; }
    void pin(std::uint64_t page, Access level) override { ++table_[page].pins[level]; }
    void unpin(std::uint64_t page, Access level) override;
    bool is_contested(std::uint64_t page) override { return table_[page].contested; }
    void push(std::uint64_t page, Host host) override;
    std::uint64_t offer(Run pages, Host to, Access keep) override;
    Host holder(std::uint64_t page, Host waiter) override;
    void evict(Run pages) override;
    CacheUse cache_use() const override { return {.copies = cached_ - leaving_}; }
    void receive(Host from, const Message& message, Bytes contents) override;

private:
    static constexpr std::size_t kSharerBits = 64, kForwardsKept = 1024;

    enum class Need : std::uint8_t {
        read,
        write,
        upgrade, // the host has a copy
        push,    // for writing, though the host has not asked
        discard, // the home's
        evict,   // the owner's, in the home's name
    };
    struct Request {
        Host host = kNoHost;
        Need need{};
        msg::BarrierCount barriers = 0;

        bool operator==(const Request&) const = default;
    };

    struct Page {
        Host home = 0;
        /// At the home, the last of the owners. Elsewhere, whom to ask for a copy: the home, or a likely
        /// owner.
        Host owner = 0;
        Host invalidator = kNoHost; // whose invalidation waits for a pin
        Pins pins;
        Request first;             // of those that wait here
        std::uint64_t sharers = 0; // other hosts that may read; a bit stands for every 64th of the segment's
        std::uint16_t awaited = 0; // invalidations not yet acknowledged
        Access access = Access::none;
        bool requested = false; // and not yet answered; a host has one request for a page at a time
        bool contested = false;
        bool owned : 1 = false;    // by this host
        bool claimed : 1 = false;  // it has asked the home to become the owner
        bool queued : 1 = false;   // more requests wait
        bool demanded : 1 = false; // the engine has heard of the first request
        bool blank : 1 = false;    // all zeroes, and the home, which owns it, has no frame for it

        /// No request or invalidation is under way here.
        bool is_idle() const { return !requested && first.host == kNoHost && invalidator == kNoHost; }
        bool is_pinned_above(Access level) const;
        bool operator==(const Page&) const = default;
    };

    struct Forward {
        Run pages;
        Host requester, owner;
    };

    // cache.cpp: a host that uses pages.
    void ask(Host host, Run run, Request request);
    void take(Host from, const msg::PageGrant& grant, Run pages, Bytes contents);
    void take(Host from, const msg::Invalidate& invalidate, Run pages, Bytes contents);
    void invalidate(Run run, Page& page);
    void install(Run run, Page& page, Bytes contents, Access access);
    void lower(Run run, Page& page, Access keep, Host to, Message message, bool with_contents);
    void require_home(Run pages, Host home);
    bool is_member(Host host) const { return std::binary_search(hosts_.begin(), hosts_.end(), host); }

    // requests.cpp: the requests that wait at a host.
    void take(Host from, const msg::PageRequest& request, Run pages, Bytes contents);
    void take(Host from, const msg::ForwardedRequest& request, Run pages, Bytes contents);
    void accept(Request request, Run pages);
    void enqueue(Request request, Run run, Page& page);
    void serve(Run pages);
    bool advance(Run run, Page& page);

    // owner.cpp: the owner.
    bool answer(Run run, Page& page);
    bool invalidate_sharers(Run run, Page& page);
    void take(Host from, const msg::InvalidateAck& ack, Run pages, Bytes contents);
    void grant_to_self(Run run, Page& page);
    void grant_to_other(Run run, Page& page, Request request, bool pushed);
    void write_back(Run run, Page& page);
    void send_home(Run run, Page& page, Host heir);
    void disown(Page& page, Host next) const;
    std::uint64_t sharer_bit(Host host) const;

    // home.cpp: the home.
    void forward(Run run, Page& page);
    void take(Host from, const msg::Writeback& writeback, Run pages, Bytes contents);
    void refuse_writeback(Host from, Run run, const Page& page, Bytes contents);
    std::uint64_t discard_or_request(Run pages) override;
    void make_blank(Run run, Page& page);

    // offers.cpp: what a host gives up unasked.
    bool offer_copy(Run run, Page& page, Host to);
    bool offer_ownership(Run run, Page& page, Host to);
    bool drop_copy(Run run, Page& page, Host to);
    void take(Host from, const msg::CopyDropped& drop, Run pages, Bytes contents);

    std::uint64_t next_known(std::uint64_t page) const override { return table_.next_known(page); }
    std::size_t known_pages() const override { return table_.known_pages(); }
    void forget_if_idle(std::uint64_t page) override { table_.forget_if_initial(page); }

    const std::vector<Host> hosts_; // the segment's, sorted
    PageTable<Page> table_;
    std::unordered_map<std::uint64_t, std::list<Request>> queues_; // by page, oldest first; none is empty
    std::list<Forward> forwards_;                                  // the latest, newest first; for `holder`
    std::unordered_map<Host, CopyLog> copies_;
    std::size_t cached_ = 0;
    std::size_t leaving_ = 0; // of those, evicted as soon as their sharers have answered
};

} // namespace yasmin::runtime
