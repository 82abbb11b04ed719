#include "runtime/heap/interleaved_blocks.hpp"

#include "runtime/heap/bad_free.hpp"

namespace yasmin::runtime {

using Op = HeapOperation::Op;

/// In all hosts or in none.
bool InterleavedBlocks::add_shares(std::size_t share) {
    std::size_t added = 0;
    while (added < homes_.size() && parts_.run({.op = Op::add_share, .size = share}, homes_[added])) ++added;
    if (added == homes_.size()) return true;
    while (added > 0) parts_.run({.op = Op::remove_share, .size = share}, homes_[--added]);
    return false;
}

std::byte* InterleavedBlocks::allocate(std::size_t size, std::size_t alignment, std::size_t overdraft) {
    if (homes_.empty() || alignment > Layout::kStripe || size > parts_.plan().layout.size) return nullptr;
    const std::size_t share = divide_up(size, row()) * Layout::kStripe;
    const std::size_t overdrawn = overdraft / row() * Layout::kStripe;
    const std::uint64_t result = parts_.run({Op::allocate, 1, share, Layout::kStripe}, arena_);
    if (result == kHeapFull) return nullptr;
    const std::uint64_t offset = result & ~kZeroedBlock;
    if (!add_shares(share - overdrawn)) {
        parts_.run({Op::withdraw}, arena_, offset);
        parts_.run({Op::note_released}, arena_, offset);
        return nullptr;
    }
    for (std::size_t host = 0; overdrawn > 0 && host < homes_.size(); ++host)
        parts_.run({.op = Op::overdraw_share, .size = overdrawn}, homes_[host]);
    return parts_.address_of(arena_, offset);
}

/// In the arena. Rounds down an address at which no block can start.
std::uint64_t InterleavedBlocks::offset_of(const std::byte* block) const {
    return (block - parts_.address_of(arena_, 0)) / homes_.size();
}

void InterleavedBlocks::free(const std::byte* block) {
    const std::uint64_t offset = offset_of(block);
    if (parts_.address_of(arena_, offset) != block) return refuse(block);
    const std::size_t share = parts_.run({Op::withdraw}, arena_, offset);
    for (std::size_t host = 0; host < homes_.size(); ++host)
        parts_.release_share(block + host * Layout::kStripe, share);
    parts_.run({Op::note_released}, arena_, offset);
}

std::size_t InterleavedBlocks::size_of(const std::byte* block) {
    const std::uint64_t offset = offset_of(block);
    if (parts_.address_of(arena_, offset) != block) return 0;
    return parts_.run({Op::measure}, arena_, offset) * homes_.size();
}

void InterleavedBlocks::refuse(const std::byte* block) {
    const std::uint64_t offset = offset_of(block);
    if (parts_.address_of(arena_, offset) == block) parts_.run({Op::refuse}, arena_, offset);
    parts_.end_job(describe_bad_free(block, {offset, parts_.own_rank(), Arena::BadFree::kUnknown}, 0));
}

} // namespace yasmin::runtime
