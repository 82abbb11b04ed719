#include "runtime/memory/segment_index.hpp"

#include "base/segment_table.hpp"
#include "base/signals.hpp"

namespace yasmin::runtime {
namespace {

constinit SegmentTable segment_table;

} // namespace

constinit SegmentIndex segment_index;
extern "C" [[gnu::visibility("default")]] const SegmentTable* const sci_debug_segments_1 = &segment_table;

void SegmentIndex::change(FunctionRef<void()> edit) {
    // A handler that looked something up in this thread would wait for ever for the change to end.
    const AllSignalsBlocked blocked;
    ++version_;
    edit();
    ++version_;
}

bool SegmentIndex::add(Segment& segment) {
    const std::scoped_lock guard(changing_);
    if (count_ == kMaxSegments) return false;
    const std::uintptr_t start = segment.plan().base;
    change([&] {
        paged_ += segment.is_paged();
        std::size_t at = count_++;
        for (; at > 0 && entries_[at - 1].start > start; --at) entries_[at].set(entries_[at - 1]);
        entries_[at].set(start, start + segment.plan().mapped_size(), &segment);
    });
    segment_table.add(start, segment.size(), segment.plan().bookkeeping_per_member > 0);
    return true;
}

void SegmentIndex::remove(const Segment& segment) {
    const std::scoped_lock guard(changing_);
    change([&] {
        std::size_t kept = 0;
        for (std::size_t at = 0; at < count_; ++at) {
            if (entries_[at].segment != &segment) entries_[kept++].set(entries_[at]);
        }
        paged_ -= kept < count_ && segment.is_paged();
        count_ = kept;
    });
    segment_table.remove(segment.plan().base);
}

std::uintptr_t SegmentIndex::first_gap(std::uintptr_t start, std::size_t size) const {
    // Segments start on a large page, with a gap between them that catches overruns.
    constexpr std::size_t kAlignment = 2 << 20;
    const std::scoped_lock guard(changing_);
    for (const Entry& entry : std::span(entries_, count_.load())) {
        if (start + size < entry.start) break;
        if (start <= entry.end) start = round_up(entry.end + 1, kAlignment);
    }
    return start;
}

} // namespace yasmin::runtime
