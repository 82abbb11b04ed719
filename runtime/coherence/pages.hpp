#pragma once

#include "runtime/coherence/page_table.hpp"

namespace yasmin::runtime {

/// One host's part in moving a segment's pages, by either protocol: all that faults, locks and the bound
/// on the cache need to know of it.
class Pages {
public:
    /// What a protocol does to the host's frames. None of these may call back into it.
    class FrameActions {
    public:
        virtual ~FrameActions() = default;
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

    Pages() = default;
    Pages(const Pages&) = delete;
    virtual ~Pages() = default;

    virtual Access access(std::uint64_t page) = 0;
    /// The pages around `page`, within a small block, that this host holds with at least `level`.
    Run held_around(std::uint64_t page, Access level);

    /// Asks for those pages that lack `level` and are not asked for already. A page that is on its way
    /// with less must be wanted again when it has come.
    virtual void want(Run pages, Access level) = 0;
    virtual bool is_on_its_way(std::uint64_t page) = 0;

    /// From now until `let_go`, once the page has `level` it is not taken away.
    virtual void hold(std::uint64_t page, Access level) = 0;
    virtual void let_go(std::uint64_t page, Access level) = 0;
    /// Whether the hold on this page is in somebody's way.
    virtual bool contested(std::uint64_t page) = 0;

    /// If this host is the page's home, hands it to `host` for writing as though that had asked.
    virtual void offer(std::uint64_t page, std::uint32_t host) = 0;

    /// Gives up those of `pages` that have their home elsewhere and are not in use.
    virtual void evict(Run pages) = 0;
    /// Evicts in a circle through the segment until at most `keep` pages are cached, or all were tried.
    void shrink_cache(std::size_t keep);
    /// How many pages' worth of memory this host holds for other homes.
    virtual std::size_t cached() const = 0;

protected:
    static constexpr std::uint32_t kNobody = -1;
    static constexpr std::uint64_t kBlock = PageTable<int>::kChunk;

    /// Those of the protocol's PageTable.
    virtual std::uint64_t next_known(std::uint64_t page) const = 0;
    virtual std::size_t known_pages() const = 0;

private:
    std::uint64_t eviction_hand_ = 0;
};

} // namespace yasmin::runtime
