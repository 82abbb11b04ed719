#pragma once

#include <list>
#include <unordered_map>

#include "runtime/dsm/pages.hpp"

namespace yasmin::runtime {

/// One host's part in an MSI directory protocol, which keeps a segment sequentially consistent: each page has
/// one writing host, or any number of reading hosts. A page's home serves the requests for it in turn, and
/// holds a copy unless another host may write. Every rule is about single pages; runs only save work.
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
    Host holder(std::uint64_t page) override;
    void evict(Run pages) override;
    CacheUse cache_use() const override { return {.copies = cached_}; }
    void receive(Host from, const Message& message, Bytes contents) override;

private:
    static constexpr std::size_t kSharerBits = 64;

    enum class Need : std::uint8_t { read, write, upgrade, push, discard };
    struct Request {
        Host host;
        Need need;
    };

    struct Page {
        // At every host.
        Host home = 0;
        Pins pins;
        Access access = Access::none;
        Access keep = Access::write; // less while an invalidation waits for a pin
        bool requested = false;
        bool contested = false;
        // At the home.
        Host owner = kNoHost;      // another host that may write
        std::uint64_t sharers = 0; // other hosts that may read; a bit stands for every 64th of the segment's
        Host requester = kNoHost;  // whose request is being served
        std::uint16_t awaited = 0; // invalidations not yet acknowledged
        Need need{};               // the requester's
        bool queued : 1 = false;   // more requests wait
        bool blank : 1 = true;     // all zeroes, and the home has no frame for it

        bool is_pinned_above(Access level) const;
        bool operator==(const Page&) const = default;
    };

    // cache.cpp: a host that uses pages.
    void take(Host from, const msg::PageGrant& grant, Run pages, Bytes contents);
    void take(Host from, const msg::Invalidate& invalidate, Run pages, Bytes contents);
    void invalidate(Run run, Page& page);
    void lower(Run run, Page& page, Access keep, Host to, Message message, bool with_contents);
    void require_home(Run pages, Host home);

    // directory.cpp: the home.
    void take(Host from, const msg::PageRequest& request, Run pages, Bytes contents);
    void take(Host from, const msg::InvalidateAck& ack, Run pages, Bytes contents);
    void take(Host from, const msg::Writeback& writeback, Run pages, Bytes contents);
    void take_back(Host from, Run run, Page& page, Bytes contents, Access kept);
    std::uint64_t discard_or_request(Run pages) override;
    void enqueue(Request request, Run run, Page& page);
    void serve(Run pages);
    bool advance(Run run, Page& page);
    bool invalidate_others(Run run, Page& page);
    void grant_to_self(Run run, Page& page);
    void make_blank(Run run, Page& page);
    void grant_to_other(Run run, Page& page);
    std::uint64_t sharer_bit(Host host) const;

    std::uint64_t next_known(std::uint64_t page) const override { return table_.next_known(page); }
    std::size_t known_pages() const override { return table_.known_pages(); }
    void forget_if_idle(std::uint64_t page) override { table_.forget_if_initial(page); }

    const std::vector<Host> hosts_; // the segment's, sorted
    PageTable<Page> table_;
    std::unordered_map<std::uint64_t, std::list<Request>> queues_; // by page, oldest first; none is empty
    std::size_t cached_ = 0;
};

} // namespace yasmin::runtime
