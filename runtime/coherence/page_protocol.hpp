#pragma once

#include <list>

#include "runtime/coherence/page_table.hpp"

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
};

/// One host's part in keeping a segment sequentially consistent: each page has one writing host, or any
/// number of reading hosts. A page's home serves the requests for it in turn, and holds a copy unless
/// another host may write. Every rule is about single pages; runs only save work. Does no I/O.
class PageProtocol {
public:
    /// What the protocol does to the world. None of these may call back into it.
    class Actions {
    public:
        virtual ~Actions() = default;
        /// If the content is `bytes`, the pages as they are now go along. The message must not leave
        /// before the call into the protocol returns: the pages that it gives away are removed after it.
        virtual void send(std::uint32_t host, const PageMessage& message) = 0;
        /// Empty `contents` stand for zeroes.
        virtual void install(Run run, Bytes contents, Access access) = 0;
        virtual void forbid_writes(Run run) = 0;
        virtual void remove(Run run) = 0;
    };

    struct Shape {
        std::uint32_t self = 0, hosts = 0;
        std::uint64_t pages = 0;
        std::size_t page_size = 0;
        std::uint64_t longest_run = 0;
        std::function<std::uint32_t(std::uint64_t page)> home_of;
    };

    PageProtocol(Shape shape, Actions& actions);
    PageProtocol(const PageProtocol&) = delete;

    Access access(std::uint64_t page) { return table_[page].access; }
    /// The pages around `page`, within a small block, that this host holds with at least `level`.
    Run held_around(std::uint64_t page, Access level);

    /// Asks for those pages that lack `level` and are not asked for already. A page that is on its way
    /// with less must be wanted again when it has come.
    void want(Run pages, Access level);

    /// From now until `let_go`, once the page has `level` it is not taken away.
    void hold(std::uint64_t page, Access level);
    void let_go(std::uint64_t page, Access level);
    /// Whether another host waits for a hold on this page to end.
    bool contested(std::uint64_t page) { return table_[page].contested; }

    /// Throws if the message breaks the protocol.
    void receive(std::uint32_t from, const PageMessage& message, Bytes contents);

    /// If this host is the page's home, hands it to `host` for writing as though that had asked.
    void offer(std::uint64_t page, std::uint32_t host);

    /// Gives up those of `pages` that have their home elsewhere and are not in use.
    void evict(Run pages);
    /// Evicts in a circle through the segment until at most `keep` pages are cached, or all were tried.
    void shrink_cache(std::size_t keep);
    /// How many pages this host holds whose home is elsewhere.
    std::size_t cached() const { return cached_; }

private:
    static constexpr std::uint32_t kNobody = -1;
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

    Bytes slice(Bytes contents, Run whole, Run part) const;

    const Shape shape_;
    Actions& actions_;
    PageTable<Page> table_;
    std::list<Request> waiting_; // oldest first
    std::uint32_t tickets_ = 0;
    std::size_t cached_ = 0;
    std::uint64_t eviction_hand_ = 0;
};

} // namespace yasmin::runtime
