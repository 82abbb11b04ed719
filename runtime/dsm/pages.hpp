#pragma once

#include "runtime/dsm/outbox.hpp"

namespace yasmin::runtime {

/// What a host holds for other homes, in pages.
struct CacheUse {
    std::size_t copies = 0, twins = 0;
    /// What eviction cannot free: pages whose home has moved here, and the state of locks.
    std::size_t fixed = 0;

    std::size_t total() const { return copies + twins + fixed; }
    bool operator==(const CacheUse&) const = default;
};

/// One host's part in moving a segment's pages, by either protocol, and the wait list of each page.
class Pages {
public:
    /// What a protocol tells the engine. None of these may call back into it.
    class Events {
    public:
        virtual ~Events() = default;
        /// `run_retries` has work to do.
        virtual void on_retries_ready(Id segment) = 0;
        /// A pin on these pages is in another host's way.
        virtual void on_contested(Id segment, Run pages) = 0;
        /// For another host's sake, this one must give up coherent pages that it has, or `keep` only a copy.
        virtual void on_demand(Id segment, Run pages, Host requester, Access keep) = 0;
        /// Another host's request, made after so many barriers, has reached the owner or a sharer of coherent
        /// pages.
        virtual void on_remote_miss(Id segment, Run pages, Host requester, Access keep,
                                    msg::BarrierCount barriers) = 0;
        /// What this host's requests are to say.
        virtual msg::BarrierCount barriers_entered() const = 0;
        /// The cache may have grown by these pages, which came with so many bytes.
        virtual void on_arrival(Id segment, Run pages, std::size_t bytes) = 0;
        /// These pages have left the cache for lack of room.
        virtual void on_eviction(Id segment, Run pages) = 0;
    };

    /// All that a protocol works with.
    struct Context {
        const SegmentPlan& plan;
        SegmentMemory& memory;
        Outbox& outbox;
        Events& events;
    };

    /// A place in a page's wait list.
    using Wait = std::pair<std::uint64_t, std::uint64_t>;

    explicit Pages(const Context& context);
    Pages(const Pages&) = delete;
    virtual ~Pages() = default;

    virtual Access access(std::uint64_t page) = 0;
    /// The pages around `page`, within a small block, that this host holds with at least `level`.
    Run held_around(std::uint64_t page, Access level);

    /// Requests those pages that lack `level` and are not requested already. A page that is on its way
    /// with less must be requested again when it has come.
    virtual void request(Run pages, Access level) = 0;
    virtual bool is_requested(std::uint64_t page) = 0;

    /// Has `retry` called once, by `run_retries`, when a requested page may have come.
    Wait wait_for(std::uint64_t page, std::function<void()> retry);
    void cancel(const Wait& wait) { waits_.erase(wait); }
    void run_retries();

    /// From now until `unpin`, once the page has `level` it is not taken away.
    virtual void pin(std::uint64_t page, Access level) = 0;
    virtual void unpin(std::uint64_t page, Access level) = 0;
    /// Whether a pin on this page is in another host's way.
    virtual bool is_contested(std::uint64_t page) = 0;

    /// If the page is at its home, and that is here, hands it to `host` for writing as though that had asked.
    virtual void push(std::uint64_t page, Host host) = 0;
    /// Does now what a request by `to` would make this host do, which leaves it at most `keep`. Skips the
    /// pages that are in use or on their way, and returns how many it gave up or shared.
    virtual std::uint64_t offer(Run pages, Host to, Access keep) = 0;
    /// The host that a request of `waiter` waits for. Away from the home that the page started with, it may
    /// be kNoHost.
    virtual Host holder(std::uint64_t page, Host waiter) = 0;

    /// Gives up those of `pages` that have their home elsewhere and are not in use.
    virtual void evict(Run pages) = 0;
    /// Evicts in a circle through the segment until at most `keep` pages are cached, or all were tried.
    void shrink_cache(std::size_t keep);
    /// How many pages' worth of memory this host holds for other homes.
    std::size_t cached() const { return cache_use().total(); }
    virtual CacheUse cache_use() const = 0;

    /// At the home that the pages started with, while no thread uses them: makes them zeroes that take no
    /// memory on any host. Does a bounded step of that, and returns the pages that are left. If the first of
    /// those is requested, the next step is due when it has come.
    Run discard(Run pages);

    /// Takes a message whose body starts with a PageRange of this segment. Throws if it breaks the protocol.
    virtual void receive(Host from, const Message& message, Bytes contents) = 0;

protected:
    static constexpr std::uint64_t kBlock = PageTable<int>::kChunk;

    /// What a page's state has in either protocol.
    struct Pins {
        std::uint16_t readers = 0, writers = 0;

        std::uint16_t& operator[](Access level) { return level == Access::write ? writers : readers; }
        bool any() const { return readers > 0 || writers > 0; }
        bool operator==(const Pins&) const = default;
    };

    /// Discards what it can, requests the others, and returns the first of those or the end.
    virtual std::uint64_t discard_or_request(Run pages) = 0;

    /// Those of the protocol's PageTable.
    virtual std::uint64_t next_known(std::uint64_t page) const = 0;
    virtual std::size_t known_pages() const = 0;
    virtual void forget_if_idle(std::uint64_t page) = 0;

    /// Frees the states of those of the pages that are as they started. No reference to a state may be held.
    void forget_idle(Run pages);

    /// Call when the host's access to pages has risen, or a request for them has ended.
    void notify(Run pages);
    /// Tells the engine if `contested`, and returns it.
    bool note_contested(Run pages, bool contested);

    /// kNoHost past the end of the segment.
    Host first_home_of(std::uint64_t page) const;
    msg::PageRange range_of(Run run) const { return {id_, run.first, run.count}; }
    /// Throws unless the pages lie in the segment, and `contents` are theirs or empty.
    Run checked_run(const msg::PageRange& pages, Bytes contents) const;
    /// Of the contents of `whole`, which may be empty.
    Bytes slice(Bytes contents, Run whole, Run part) const;

    const Id id_;
    const Host self_;
    const std::size_t page_size_;
    const std::uint64_t page_count_, longest_run_;
    SegmentMemory& memory_;
    Outbox& outbox_;
    Events& events_;

private:
    /// The end, if none has a state.
    std::uint64_t first_known(Run pages) const;

    const Layout& layout_;
    std::map<Wait, std::function<void()>> waits_;
    std::vector<Run> notified_;
    std::uint64_t waits_begun_ = 0, eviction_hand_ = 0;
};

} // namespace yasmin::runtime
