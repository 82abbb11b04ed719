#include "runtime/dsm/policy/contended_set.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

constexpr int kLowestLevel = 3, kHighestLevel = 18;
constexpr std::uint64_t kLeastMissed = 8;

constexpr std::uint64_t bits_of(std::uint64_t first, std::uint64_t count) {
    return (count == 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1) << first;
}

} // namespace

void ContendedSet::add(const Miss& miss, std::uint64_t spacing, std::size_t most_pages, Visit added) {
    const std::uint64_t page = miss.page(), bit = bits_of(page % kBlock, 1);
    const bool writes = miss.need == Access::write;
    include(miss.space, {page}, writes, added);
    Block& block = blocks_[{miss.space, page / kBlock}];
    const bool is_new = !(block.missed & bit), is_new_write = writes && !(block.missed_writing & bit);
    block.missed |= bit;
    block.missed_writing |= writes ? bit : 0;
    if (!is_new && !is_new_write) return;

    std::optional<Region> dense;
    std::uint64_t in_half = 0;
    for (int level = kLowestLevel; level <= kHighestLevel; ++level) {
        Region& region = regions_[{miss.space, number_of(page, level)}];
        region = {region.missed + is_new, region.written + is_new_write, std::min(region.first, page),
                  std::max(region.last, page)};
        // Each half must have its share, or a dense half would bring in an unused one.
        const std::uint64_t needed = std::max(kLeastMissed, (region.last - region.first) / spacing);
        const std::uint64_t in_lesser_half = std::min(in_half, region.missed - in_half);
        if (region.missed >= needed && 4 * in_lesser_half >= needed &&
            size_ + region.last - region.first < most_pages)
            dense = region;
        in_half = region.missed;
    }
    if (dense)
        include(miss.space, {dense->first, dense->last - dense->first + 1},
                4 * dense->written >= dense->missed, added);
}

void ContendedSet::include(Space space, Run pages, bool writes, Visit added) {
    for (std::uint64_t page = pages.first; page < pages.end(); page = page / kBlock * kBlock + kBlock) {
        const Key key{space, page / kBlock};
        const std::uint64_t bits =
            bits_of(page % kBlock, std::min(pages.end() - page, kBlock - page % kBlock));
        Block& block = blocks_[key];
        const std::uint64_t fresh = bits & ~(writes ? block.writing : block.members);
        size_ += std::popcount(bits & ~block.members);
        block.members |= bits;
        block.writing |= writes ? bits : 0;
        visit_bits(key, fresh, writes ? Access::write : Access::read, added);
    }
}

void ContendedSet::visit_bits(const Key& block, std::uint64_t bits, Access need, Visit visit) {
    while (bits != 0) {
        const std::uint64_t first = std::countr_zero(bits), count = std::countr_one(bits >> first);
        visit(block.first, {block.second * kBlock + first, count}, need);
        bits &= ~bits_of(first, count);
    }
}

void ContendedSet::visit_all(Visit visit) const {
    for (const auto& [key, block] : blocks_) visit_block(key, block, visit);
}

void ContendedSet::visit_near(const Miss& miss, Visit visit) const {
    const auto found = blocks_.find({miss.space, miss.page() / kBlock});
    if (found != blocks_.end()) visit_block(found->first, found->second, visit);
}

void ContendedSet::visit_block(const Key& key, const Block& block, Visit visit) {
    visit_bits(key, block.writing, Access::write, visit);
    visit_bits(key, block.members & ~block.writing, Access::read, visit);
}

} // namespace yasmin::runtime
