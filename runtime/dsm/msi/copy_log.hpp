#pragma once

#include <deque>

#include "runtime/dsm/page_table.hpp"

namespace yasmin::runtime {

/// The grants of copies between this host and one other. A sharer that drops its copies unasked says how many
/// grants it had received by then, which tells the owner whether a newer copy has crossed that message.
class CopyLog {
public:
    void note_sent(Run pages) {
        if (latest_.size() == kKept) latest_.pop_back();
        latest_.push_front(pages);
        ++sent_;
    }
    void note_received() { ++received_; }
    std::uint64_t received() const { return received_; }

    /// Whether any of the pages may have been sent after the first `count` grants.
    bool may_have_sent(Run pages, std::uint64_t count) const {
        const std::uint64_t later = sent_ - count;
        return later > latest_.size() ||
               std::any_of(latest_.begin(), latest_.begin() + static_cast<std::ptrdiff_t>(later),
                           [&](Run sent) { return sent.overlaps(pages); });
    }

private:
    static constexpr std::size_t kKept = 256;

    std::deque<Run> latest_; // newest first
    std::uint64_t sent_ = 0, received_ = 0;
};

} // namespace yasmin::runtime
