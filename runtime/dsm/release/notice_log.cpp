#include "runtime/dsm/release/notice_log.hpp"

#include <numeric>
#include <tuple>

namespace yasmin::runtime {
namespace {

constexpr std::uint64_t kUnbridgeable = -1;

/// The pages between a notice and one that does not start before it.
std::uint64_t gap_between(const Notice& low, const Notice& high) {
    if (low.segment != high.segment) return kUnbridgeable;
    return high.run.first - std::min(high.run.first, low.run.end());
}

void absorb(Notice& low, const Notice& high) {
    low.run.count = std::max(low.run.end(), high.run.end()) - low.run.first;
    low.number = std::max(low.number, high.number);
}

/// Joins neighbours that lie no further apart than `widest`, until `most` are left.
void bridge(Notices& by_page, std::uint64_t widest, std::size_t most) {
    Notices joined;
    for (std::size_t left = by_page.size(); const Notice& notice : by_page) {
        if (!joined.empty() && left > most && gap_between(joined.back(), notice) <= widest) {
            absorb(joined.back(), notice);
            --left;
        } else {
            joined.push_back(notice);
        }
    }
    by_page = std::move(joined);
}

/// At most `most` notices that cover all these, each with the highest number of those that it stands for.
Notices summary_of(Notices notices, std::size_t most) {
    std::sort(notices.begin(), notices.end(), [](const Notice& one, const Notice& other) {
        return std::tie(one.segment, one.run.first) < std::tie(other.segment, other.run.first);
    });
    bridge(notices, 0, 0);
    for (std::uint64_t widest = 1; notices.size() > most && widest < kUnbridgeable / 4; widest *= 4)
        bridge(notices, widest, most);
    std::sort(notices.begin(), notices.end(),
              [](const Notice& one, const Notice& other) { return one.number < other.number; });
    if (notices.size() > most) { // there are more segments than that
        notices.erase(notices.begin(), notices.end() - static_cast<std::ptrdiff_t>(most));
        notices.front().segment = Notice::kEverything;
    }
    return notices;
}

} // namespace

Notices notices_in(Bytes bytes, std::size_t hosts) {
    Notices notices;
    notices.reserve(bytes.size() / sizeof(Notice));
    while (!bytes.empty()) {
        const Notice& notice = notices.emplace_back(take<Notice>(bytes));
        if (notice.writer >= hosts || notice.run.end() < notice.run.first)
            fail("a write notice is malformed");
    }
    return notices;
}

void advance(VectorClock& clock, const Notices& notices) {
    for (const Notice& notice : notices) clock[notice.writer] = std::max(clock[notice.writer], notice.number);
}

std::uint64_t total_of(const VectorClock& clock) {
    return std::accumulate(clock.begin(), clock.end(), std::uint64_t{0});
}

NoticeLog::NoticeLog(std::size_t hosts, std::size_t most_notices)
    : most_per_writer_(std::max<std::size_t>(most_notices / hosts, 1)), by_writer_(hosts), clock_(hosts) {}

std::size_t NoticeLog::size() const {
    std::size_t count = 0;
    for (const Notices& notices : by_writer_) count += notices.size();
    return count;
}

void NoticeLog::bound(Notices& notices) const {
    if (notices.size() <= most_per_writer_) return;
    const auto recent = notices.end() - static_cast<std::ptrdiff_t>(most_per_writer_ / 2);
    Notices kept = summary_of({notices.begin(), recent}, divide_up(most_per_writer_, 4));
    kept.insert(kept.end(), recent, notices.end());
    notices = std::move(kept);
}

void NoticeLog::add(std::uint32_t writer, Id segment, Run run) {
    Notices& own = by_writer_[writer];
    const Notice notice{writer, clock_[writer], segment, run};
    if (last_is_unsent_ && own.back().run.first <= run.first && gap_between(own.back(), notice) == 0)
        return absorb(own.back(), notice);
    own.emplace_back(notice).number = ++clock_[writer];
    ++total_;
    last_is_unsent_ = true;
    bound(own);
}

Notices NoticeLog::since(const VectorClock& clock) {
    last_is_unsent_ = false;
    Notices newer;
    for (std::size_t writer = 0; writer < clock_.size(); ++writer) {
        const Notices& all = by_writer_[writer];
        auto first = all.end();
        while (first != all.begin() && first[-1].number > clock[writer]) --first;
        newer.insert(newer.end(), first, all.end());
    }
    return newer;
}

Notices NoticeLog::learn(Notices notices) {
    std::erase_if(notices, [&](const Notice& notice) { return notice.number <= clock_[notice.writer]; });
    for (const Notice& notice : notices) by_writer_[notice.writer].push_back(notice);
    for (const Notice& notice : notices) bound(by_writer_[notice.writer]);
    advance(clock_, notices);
    total_ = total_of(clock_);
    return notices;
}

} // namespace yasmin::runtime
