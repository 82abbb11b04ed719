#include "runtime/heap/spill.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::int64_t kBytesPerRelease = 1 << 20;
// From here on a block is rather interleaved than left to fill one other host, where it would leave no room
// for a share of the next.
constexpr std::size_t kManyRows = 4;
constexpr std::size_t kRemembered = 32;

} // namespace

HeapBlock Spill::allocate(std::size_t size, std::size_t alignment) {
    if (size > parts_.plan().layout.size) return {};
    if ((until_release_ -= static_cast<std::int64_t>(size + Arena::kAlignment)) < 0) {
        until_release_ = kBytesPerRelease;
        release_(parts_.plan().host_of_arena(own_member_));
        if (const HeapBlock block = parts_.allocate(own_member_, size, alignment); block.start) return block;
    }
    if (const HeapBlock block = allocate_elsewhere(size, alignment); block.start) return block;
    release_(kNoHost);
    if (const HeapBlock block = allocate_elsewhere(size, alignment); block.start) return block;
    return {allocate_double(size, alignment), true};
}

HeapBlock Spill::allocate_interleaved(std::size_t size, std::size_t alignment) {
    if (size < Layout::kStripe) return {};
    return {interleaved_.allocate(size, alignment), true};
}

HeapBlock Spill::allocate_elsewhere(std::size_t size, std::size_t alignment) {
    const bool is_large = size >= kManyRows * interleaved_.row();
    HeapBlock block = is_large ? allocate_interleaved(size, alignment) : HeapBlock{};
    const std::size_t members = parts_.plan().layout.parts.size(), first = next_;
    for (std::size_t turn = first; !block.start && turn < first + members; ++turn) {
        // Loads and stores do not reach another host's part of an explicit heap.
        if (!parts_.plan().is_paged() && !parts_.is_local(turn % members)) continue;
        block = parts_.allocate(turn % members, size, alignment);
        if (block.start && turn != first) next_ = turn % members;
    }
    return block.start || is_large ? block : allocate_interleaved(size, alignment);
}

bool Spill::is_in_use(const std::byte* block, std::size_t size) {
    const std::size_t usable = parts_.is_striped(block) ? interleaved_.size_of(block)
                                                        : parts_.run_at({HeapOperation::Op::measure}, block);
    return usable >= size && usable < size + interleaved_.row();
}

/// The latest block of half that size, unless it is freed. A string's size is one short of twice the last.
std::optional<Spill::Large> Spill::half_in_use(std::size_t size) {
    std::unique_lock guard(mutex_);
    const auto found = std::find_if(latest_.begin(), latest_.end(),
                                    [&](const Large& large) { return large.size == divide_up(size, 2); });
    if (found == latest_.end()) return {};
    const Large half = *found;
    guard.unlock();
    return is_in_use(half.block, half.size) ? std::optional(half) : std::nullopt;
}

void Spill::remember(const std::byte* block, std::size_t size) {
    const std::optional<Large> half = parts_.is_striped(block) ? half_in_use(size) : std::nullopt;
    const std::scoped_lock guard(mutex_);
    latest_.push_front({block, size, half ? half->block : nullptr});
    if (latest_.size() > kRemembered) latest_.pop_back();
}

/// For a block that is to replace an interleaved one of half its size, as that has replaced one before it. A
/// growing vector fills only the first half of its new block before it frees the old one, whose memory then
/// pays for the second.
std::byte* Spill::allocate_double(std::size_t size, std::size_t alignment) {
    const std::optional<Large> half = half_in_use(size);
    if (!half || !half->predecessor || is_in_use(half->predecessor, divide_up(half->size, 2))) return nullptr;
    return interleaved_.allocate_double(half->block, size, alignment);
}

} // namespace yasmin::runtime
