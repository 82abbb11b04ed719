#pragma once

#include <utility>

#include "runtime/dsm/release/notice_log.hpp"
#include "runtime/dsm/write_epoch.hpp"

namespace yasmin::runtime {

/// The write notices that a group's leader on one host carries through the group's collective calls. While
/// nothing has been written lazily, each question is one comparison.
class BarrierNotices {
public:
    explicit BarrierNotices(std::size_t hosts) : log_(hosts), common_(hosts), at_server_(hosts) {}

    /// Before the call: whether the server must release. If so, ask it for the notices after `at_server`.
    bool must_collect(const WriteEpoch& epoch) const { return epoch.is_past(at_server_total_); }
    const VectorClock& at_server() const { return at_server_; }
    void take_from_server(Bytes bytes) {
        Notices notices = notices_in(bytes, common_.size());
        advance(at_server_, notices);
        at_server_total_ = total_of(at_server_);
        log_.learn(std::move(notices));
    }

    /// During the call: whether `for_leaders` must go ahead of each message to another leader.
    bool has_any_for_leaders() const { return log_.total() != common_total_; }
    Notices for_leaders() { return log_.since(common_); }
    void take_from_leader(Bytes bytes) { log_.learn(notices_in(bytes, common_.size())); }

    /// After a call that all leaders have finished.
    void note_exchanged() {
        if (!has_any_for_leaders()) return;
        common_ = log_.clock();
        common_total_ = log_.total();
    }
    /// Then: whether the server must acquire what `take_for_server` gives.
    bool has_any_for_server() const { return log_.total() != at_server_total_; }
    Notices take_for_server() {
        at_server_total_ = log_.total();
        return log_.since(std::exchange(at_server_, log_.clock()));
    }

private:
    NoticeLog log_;
    VectorClock common_, at_server_; // what all leaders know, and what this host's server does
    std::uint64_t common_total_ = 0, at_server_total_ = 0;
};

} // namespace yasmin::runtime
