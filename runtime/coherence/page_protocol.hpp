#pragma once

#include <list>

#include "runtime/coherence/pages.hpp"

namespace yasmin::runtime {

/// Between a page's home and another host. The protocol needs them to arrive in order between each pair.
struct PageMessage {
    enum class Kind : std::uint8_t {
        request,    // to the home: wants `access`
        upgrade,    // the same for writing, from a host that has a copy
        grant,      // the answer to either
        offer,      // a grant that nobody asked for
        recall,     // from the home: keep no more than `access`
        release,    // the answer; `access` is what was kept
        write_back, // to the home: an evicted page
    };
    enum class Content : std::uint8_t { none, zeroes, bytes };

    Kind kind{};
    Access access{};
    Content content = Content::none;
    Run run;

    bool is_demand() const { return kind == Kind::request || kind == Kind::upgrade || kind == Kind::recall; }
};

/// One host's part in keeping a segment sequentially consistent: each page has one writing host, or any
/// number of reading hosts. A page's home serves the requests for it in turn, and holds a copy unless
/// another host may write. Every rule is about single pages; runs only save work. Does no I/O.
class PageProtocol final : public Pages {
public:
    /// What the protocol does to the world. None of these may call back into it.
    class Actions : public FrameActions {
    public:
        /// If the content is `bytes`, the pages as they are now go along. The message must not leave
        /// before the call into the protocol returns: the pages that it gives away are removed after it.
        virtual void send(std::uint32_t host, const PageMessage& message) = 0;
    };

    PageProtocol(Shape shape, Actions& actions);

    Access access(std::uint64_t page) override { return table_[page].access; }
    void want(Run pages, Access level) override;
    bool is_on_its_way(std::uint64_t page) override { return table_[page].asked; }
    void hold(std::uint64_t page, Access level) override;
    void let_go(std::uint64_t page, Access level) override;
    bool contested(std::uint64_t page) override { return table_[page].contested; }
    void offer(std::uint64_t page, std::uint32_t host) override;
    void evict(Run pages) override;
    std::size_t cached() const override { return cached_; }

    /// Throws if the message breaks the protocol.
    void receive(std::uint32_t from, const PageMessage& message, Bytes contents);

private:
    static constexpr std::uint32_t kSharerBits = 64;

    struct Page {
        // At every host.
        std::uint32_t home = 0;
        std::uint16_t read_holds = 0, write_holds = 0;
        Access access = Access::none;
        bool asked = false;
        bool contested = false;
        Access recalled_to = Access::write; // less while a recall waits for a hold
        // At the home.
        std::uint32_t owner = kNobody; // another host that may write
        std::uint64_t sharers = 0;     // other hosts that may read; a bit stands for every 64th host
        std::uint32_t serving = 0;     // the ticket of the request that has begun
        std::uint16_t awaited = 0;     // recalls not yet answered
        bool blank = true;             // never written, and the home has no frame for it

        bool held_above(Access level) const;
        bool operator==(const Page&) const = default;
    };

    struct Request {
        std::uint32_t host = 0;
        PageMessage::Kind kind{};
        Access access{};
        Run run;
        std::uint32_t ticket = 0;
    };

    // page_cache.cpp: a host that uses pages.
    void take_grant(const PageMessage& grant, Bytes contents);
    void obey_recall(Run run, Page& page);
    void lower(Run run, Page& page, Access keep, std::uint32_t to, const PageMessage& message);

    // page_home.cpp: the home.
    void enqueue(Request request);
    void take_back(std::uint32_t from, const PageMessage& message, Bytes contents);
    void serve_waiting(Run changed);
    bool advance(const Request& request, Run run, Page& page);
    bool recall_others(const Request& request, Run run, Page& page);
    void grant_to_self(Run run, Page& page);
    void grant_to_other(const Request& request, Run run, Page& page);

    std::uint64_t next_known(std::uint64_t page) const override { return table_.next_known(page); }
    std::size_t known_pages() const override { return table_.known_pages(); }
    Bytes slice(Bytes contents, Run whole, Run part) const;

    const Shape shape_;
    Actions& actions_;
    PageTable<Page> table_;
    std::list<Request> waiting_; // oldest first
    std::uint32_t tickets_ = 0;
    std::size_t cached_ = 0;
};

} // namespace yasmin::runtime
