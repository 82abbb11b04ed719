#pragma once

#include <map>

#include "runtime/dsm/policy/miss.hpp"

namespace yasmin::runtime {

/// The pages and locks that a host's thrashing threads use: those that they have missed, and those between
/// them in any aligned region where misses are so dense that moving it whole is cheaper.
class ContendedSet {
public:
    using Visit = FunctionRef<void(Space space, Run pages, Access need)>;

    /// A region is dense if it has a missed page for every `spacing` pages. Calls `added` for what is new, or
    /// now needed for writing. No region makes the set larger than `most_pages`.
    void add(const Miss& miss, std::uint64_t spacing, std::size_t most_pages, Visit added);
    /// Whether the set has a page of the block that the miss is in.
    bool is_near(const Miss& miss) const { return blocks_.contains({miss.space, miss.page() / kBlock}); }
    void visit_all(Visit visit) const;
    /// Visits the set's part of the block that the miss is in.
    void visit_near(const Miss& miss, Visit visit) const;

    std::size_t size() const { return size_; }

private:
    static constexpr std::uint64_t kBlock = 64;

    /// A bit for each page.
    struct Block {
        std::uint64_t missed = 0, missed_writing = 0, members = 0, writing = 0;
    };
    /// Counts pages that were missed.
    struct Region {
        std::uint64_t missed = 0, written = 0, first = UINT64_MAX, last = 0;
    };
    using Key = std::pair<Space, std::uint64_t>;

    /// Of the region of 2^`level` pages around the page.
    static std::uint64_t number_of(std::uint64_t page, int level) { return (page >> level) * 64 + level; }
    static void visit_bits(const Key& block, std::uint64_t bits, Access need, Visit visit);
    static void visit_block(const Key& key, const Block& block, Visit visit);
    void include(Space space, Run pages, bool writes, Visit added);

    std::map<Key, Block> blocks_;
    std::map<Key, Region> regions_;
    std::size_t size_ = 0;
};

} // namespace yasmin::runtime
