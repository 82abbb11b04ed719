#pragma once

#include <vector>

#include "runtime/dsm/page_table.hpp"

namespace yasmin::runtime {

/// A write notice: copies of these pages that were fetched earlier may be out of date.
struct Notice {
    /// Stands for all pages of all segments.
    static constexpr Id kEverything = 0;

    std::uint64_t writer = 0; // a host
    std::uint64_t number = 0; // rises with each of that host's notices
    Id segment = 0;
    Run run;
};
using Notices = std::vector<Notice>;

/// For each host, the number up to which all its notices are known.
using VectorClock = std::vector<std::uint64_t>;

/// Throws unless `bytes` are notices of that many hosts.
Notices notices_in(Bytes bytes, std::size_t hosts);
/// Brings `clock` up to `notices`.
void advance(VectorClock& clock, const Notices& notices);
/// Of two clocks of which one includes the other, equal totals mean equal clocks.
std::uint64_t total_of(const VectorClock& clock);

/// The notices that a host knows of, its own and those that it has been told, so that it can pass them on.
/// It never holds more than a fixed number: old ones are merged into fewer that cover more, which may cost
/// a host that is far behind some copies that were still good.
class NoticeLog {
public:
    /// So many fit into one message.
    static constexpr std::size_t kMostNotices = 6400;

    explicit NoticeLog(std::size_t hosts, std::size_t most_notices = kMostNotices);

    const VectorClock& clock() const { return clock_; }
    std::uint64_t total() const { return total_; }
    std::size_t size() const;

    /// For the writer's own log.
    void add(std::uint32_t writer, Id segment, Run run);
    /// What takes somebody from `clock` to this log's.
    Notices since(const VectorClock& clock);
    /// Takes what `since` gave for a clock that this log's includes, and returns those that are new here.
    Notices learn(Notices notices);

private:
    void bound(Notices& notices) const;

    std::size_t most_per_writer_;
    std::vector<Notices> by_writer_; // each by number
    VectorClock clock_;
    std::uint64_t total_ = 0;
    bool last_is_unsent_ = false; // so it can still grow
};

} // namespace yasmin::runtime
