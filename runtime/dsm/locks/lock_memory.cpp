#include "runtime/dsm/locks/lock_memory.hpp"

namespace yasmin::runtime {

std::pair<std::uint16_t&, std::uint16_t> LockMemory::mark_of(Place page) {
    constexpr std::size_t kMarks = 1 << 16;
    freed_.resize(kMarks);
    const std::size_t hash = PlaceHash()(page);
    return {freed_[hash % kMarks], hash >> 48 | 1};
}

void LockMemory::charge(Place lock, std::size_t bytes) {
    lock.offset -= lock.offset % SegmentPlan::bytes_per_lock_page();
    const auto [cost, is_new] = costs_.try_emplace(lock);
    if (is_new) {
        bytes += page_size();
        if (!freed_.empty() && mark_of(lock).first == mark_of(lock).second)
            limit_ = std::max(limit_, std::min(2 * used_, most_));
    }
    cost->second += bytes;
    used_ += bytes;
    failures_left_ += is_new ? kFailuresPerPage : bytes > 0;
}

bool LockMemory::enforce(Free free) {
    for (int freed = 0; used_ > limit_ && failures_left_ > 0;) {
        if (freed == kMostFreedAtOnce) return true;
        auto next = costs_.upper_bound(hand_);
        if (next == costs_.end()) next = costs_.begin();
        hand_ = next->first;
        if (!free(hand_)) {
            --failures_left_;
            continue;
        }
        used_ -= costs_.extract(hand_).mapped();
        const auto [slot, mark] = mark_of(hand_);
        slot = mark;
        ++freed;
    }
    failures_left_ = 0;
    return false;
}

void LockMemory::forget(Id segment) {
    for (auto next = costs_.lower_bound({segment}); next != costs_.end() && next->first.segment == segment;
         next = costs_.erase(next)) {
        used_ -= next->second;
    }
}

} // namespace yasmin::runtime
