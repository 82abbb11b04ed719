#include "runtime/dsm/policy/fetcher.hpp"

namespace yasmin::runtime {

void Fetcher::fetch(ThreadId thread, HostedSegment& segment, Prefetcher::Miss miss, Time now) {
    using Miss = MissGroups::Miss;
    const Miss first{segment.plan.id, miss.offset / page_size(), miss.need};
    const std::vector<Miss> group =
        groups_misses_ ? groups_.note_miss(thread, first, now) : std::vector<Miss>();
    // A page that is read and then written is requested for writing from the start.
    const auto need_of = [&](const Miss& one) {
        const bool is_written = std::ranges::count(group, Miss{one.segment, one.page, Access::write}) > 0;
        return is_written ? Access::write : one.need;
    };
    request(segment, thread.rank, {miss.offset, need_of(first), miss.was_requested});
    for (const Miss& next : group) {
        const Access need = need_of(next);
        HostedSegment* const other = segments_.find(next.segment);
        if (!other || segments_.find(thread.rank, other->plan.base) != other)
            continue; // the host's ranks share their groups, but not all segments
        if (other->pages->access(next.page) < need && !other->pages->is_requested(next.page))
            request(*other, thread.rank, {next.page * page_size(), need});
    }
}

void Fetcher::request(HostedSegment& segment, LocalRank rank, Prefetcher::Miss miss) {
    segment.memory.favour(rank);
    const auto ask_for = [&](Run pages) {
        replay_.note_request(segment.plan.id, pages, miss.need);
        segment.pages->request(pages, miss.need);
    };
    ask_for({miss.offset / page_size()});
    segment.prefetcher->note(rank, miss, ask_for);
}

} // namespace yasmin::runtime
