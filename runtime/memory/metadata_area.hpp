#pragma once

#include <sys/mman.h>

#include <atomic>

#include "base/mapping.hpp"
#include "runtime/memory/segment_plan.hpp"

namespace yasmin::runtime {

/// A member *retires* a segment when it stops using it without waiting for the others. Once all have, on
/// every host, the segment is *reclaimed*. This is one host's record of that.
struct Retirement {
    std::atomic<std::size_t> members; // of this host, that have retired it
    std::atomic<std::size_t> charged; // to the budget, by those
    std::atomic<bool> begun, reclaimed;
};

/// A segment's metadata area, mapped into this process.
class MetadataArea {
public:
    MetadataArea(const SegmentPlan& plan, const Fd& file)
        : plan_(plan),
          mapping_(preferred_address(plan), plan.metadata_size(), PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_NORESERVE, file.get(), plan.mapped_size()) {
        madvise(mapping_.data(), mapping_.size(), MADV_DONTDUMP); // a core dump would fill in every hole
    }

    std::atomic<std::uint32_t>* lock_words() const {
        return reinterpret_cast<std::atomic<std::uint32_t>*>(mapping_.data());
    }
    std::atomic<std::uint32_t>* page_tokens() const {
        return reinterpret_cast<std::atomic<std::uint32_t>*>(mapping_.data() + plan_.lock_words_size());
    }
    std::byte* bookkeeping(std::size_t member) const {
        return mapping_.data() + plan_.lock_words_size() + plan_.page_tokens_size() +
               member * plan_.bookkeeping_per_member;
    }
    Retirement& retirement() const {
        return *reinterpret_cast<Retirement*>(mapping_.data() + plan_.metadata_size() - page_size());
    }

private:
    /// Far from libraries and stacks. The area is so large that another rank's private pointer could else hit
    /// it, and not crash.
    static void* preferred_address(const SegmentPlan& plan) {
        constexpr std::uintptr_t kDistance = 0x2000'0000'0000, kLimit = 0x5000'0000'0000;
        return plan.base + kDistance < kLimit ? reinterpret_cast<void*>(plan.base + kDistance) : nullptr;
    }

    const SegmentPlan& plan_;
    Mapping mapping_;
};

} // namespace yasmin::runtime
