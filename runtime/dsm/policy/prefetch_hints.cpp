#include "runtime/dsm/policy/prefetch_hints.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kWindow = 2 << 20;
constexpr std::size_t kMostHints = 4096;

} // namespace

void PrefetchHints::take(const msg::Prefetch& hint) {
    const HostedSegment* const segment = segments_.find(hint.place.segment);
    if (!segment || !segment->pages || hint.place.offset >= segment->plan.layout.size) return;
    const std::uint64_t size =
        std::min<std::uint64_t>(hint.size, segment->plan.layout.size - hint.place.offset);
    const std::uint64_t first = hint.place.offset / page_size();
    const Run pages{first,
                    std::min(divide_up(hint.place.offset + size, page_size()) - first, cache_pages_ / 2)};
    if (hints_.size() == kMostHints) hints_.pop_front();
    hints_.push_back({hint.place.segment, pages, hint.for_writing ? Access::write : Access::read});
    pages_hinted_ += pages.count;
    if (!awaited_ && !timer_.is_set()) timer_.set(timers_.now());
}

void PrefetchHints::forget(Id segment) {
    std::erase_if(hints_, [&](const Hint& hint) { return hint.segment == segment; });
    if (awaited_ == segment) advance_soon();
}

/// Not at once, so that the server takes its other events between two windows.
void PrefetchHints::advance_soon() {
    awaited_.reset();
    if (!hints_.empty()) timer_.set(timers_.now() + 1us);
}

void PrefetchHints::advance() {
    for (std::uint64_t room = divide_up(kWindow, page_size()); !hints_.empty();) {
        const Hint hint = hints_.front();
        const Run window{hint.pages.first, std::min(hint.pages.count, room)};
        hints_.front().pages = {window.end(), hint.pages.count - window.count};
        if (window.count == hint.pages.count) hints_.pop_front();
        Pages& pages = *segments_.find(hint.segment)->pages;
        pages.request(window, hint.need);
        if ((room -= window.count) > 0) continue;
        if (!pages.is_requested(window.end() - 1)) return advance_soon();
        awaited_ = hint.segment;
        pages.wait_for(window.end() - 1, [this] { advance_soon(); });
        return;
    }
}

} // namespace yasmin::runtime
