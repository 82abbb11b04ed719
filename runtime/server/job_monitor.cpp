#include "runtime/server/job_monitor.hpp"

#include "base/process.hpp"
#include "runtime/ipc/abort_reasons.hpp"
#include "runtime/profile/page_recorder.hpp"
#include "runtime/support/log.hpp"

namespace yasmin::runtime {
namespace {

// Long enough for a launcher that has seen a rank die to end the job with that rank's status.
constexpr Duration kGrace = 2s;

} // namespace

void JobMonitor::join(Endpoint& endpoint, const AddressTable& addresses) {
    endpoint_ = &endpoint;
    addresses_ = &addresses;
    // The servers form a ring, so that each is missed by another if it vanishes.
    endpoint.send(addresses.server_of((own_host_ + 1) % hosts_), message_of(msg::Greeting{}));
}

void JobMonitor::note_death(int rank) {
    if (is_aborting_) return;
    const std::size_t likely_size = control_block_.budget.unmeasured().use.limit / 8;
    const std::string oom = explain_oom_kill(control_block_.oom_kills, likely_size);
    AbortReason reason =
        AbortReason::because(fmt::format("rank {} on {} {}; ending the job", rank, own_host_name(),
                                         oom.empty() ? "has died or exited early" : oom),
                             true);
    reason.lost_host = own_host_;
    abort(reason);
}

void JobMonitor::note_lost(Node node, std::string_view cause) {
    abort(abort_for_lost(*addresses_, own_host_, node, cause));
}

void JobMonitor::look_for_hang(std::size_t local_rank, int rank) {
    const auto report = hang_detector_.look_at(local_rank, rank, control_block_.world_call(local_rank));
    if (!report) return;
    own_host_ == 0 ? take(*report, {}) : endpoint_->send(addresses_->server_of(0), message_of(*report));
}

void JobMonitor::take(const msg::LongCall& report, Bytes) {
    if (const std::optional<int> finished = hang_detector_.compare(report))
        abort(abort_for_abandoned_call(*finished));
}

void JobMonitor::take(const msg::Abort&, Bytes payload) { abort(runtime::take<AbortReason>(payload), false); }

/// Ranks on several hosts may make a mistake at once. Host 0 confirms the first that it hears of, and the
/// other hosts act on one of their own only if that takes longer than the grace.
void JobMonitor::abort(AbortReason reason, bool tell_other_hosts) {
    const bool is_confirmed = reason.has_culprit() && !reason.after_grace;
    if (std::exchange(is_aborting_, true) && (!is_confirmed || control_block_.ended)) return;
    if (reason.has_culprit() && own_host_ == 0) {
        reason.after_grace = false;
        tell_other_hosts = true;
    }
    AbortReason& posted = control_block_.abort_reason = reason;
    posted.reason.back() = 0;
    YASMIN_LOG(info, "aborting with status {}: {}", posted.status, posted.reason.data());
    if (profile::page_recorder) profile::page_recorder->note_abort(posted.reason.data());
    // One host prints the reason. One that has lost another by itself cannot count on being heard.
    const bool cut_off = tell_other_hosts && reason.lost_host != kNoHost && reason.lost_host != own_host_;
    const Host printer = reason.lost_host == 0 && hosts_ > 1 ? 1 : 0;
    control_block_.reason_unprinted = cut_off || own_host_ == printer;
    abort_time_ = Clock::now() + (reason.after_grace ? kGrace : 0s);
    if (!tell_other_hosts || !endpoint_) return;
    for (Host host = 0; host < hosts_; ++host) {
        if (host != own_host_ && host != reason.lost_host)
            endpoint_->send(addresses_->server_of(host), message_of(msg::Abort{}), bytes_of(reason));
    }
    endpoint_->flush();
}

} // namespace yasmin::runtime
