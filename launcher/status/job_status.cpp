#include "launcher/status/job_status.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <utility>

#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin::job {
namespace {

constexpr int kMaxFailuresNamed = 10;
constexpr std::size_t kLongestList = 200;

std::string describe_exit(const protocol::Exit& exit) {
    const int wait_status = exit.wait_status;
    if (!exit.oom_kill.empty())
        return (WIFSIGNALED(wait_status) ? "" : "ran a program that ") + exit.oom_kill;
    if (!WIFSIGNALED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
    return fmt::format("was killed by {}{}", signal_name(WTERMSIG(wait_status)),
                       WCOREDUMP(wait_status) ? " (core dumped)" : "");
}

/// The signal that ended it, or the program that it is a script for, if that is a fault or a lack of memory.
int crash_signal(int status) {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGKILL}) {
        if (status == 128 + signal) return signal;
    }
    return 0;
}

} // namespace

std::string RankRecord::name() const {
    return id.world == 0 ? std::to_string(id.rank) : fmt::format("{}.{}", id.world, id.rank);
}

JobStatus::JobStatus(bool keep_going, Actions actions)
    : keep_going_(keep_going), actions_(std::move(actions)) {}

int JobStatus::add_host(std::string name) {
    hosts_.push_back(std::move(name));
    ranks_of_host_.emplace_back();
    return static_cast<int>(hosts_.size()) - 1;
}

int JobStatus::add_rank(mpi::RankId id, int host) {
    ranks_of_host_.at(host).push_back(static_cast<int>(ranks_.size()));
    ranks_.push_back({id, host});
    ++running_;
    return static_cast<int>(ranks_.size()) - 1;
}

std::string JobStatus::who(int global_rank) const {
    const RankRecord& rank = ranks_.at(global_rank);
    return fmt::format("rank {} on {}", rank.name(), hosts_[rank.host]);
}

void JobStatus::rank_exited(const protocol::Exit& exit) {
    RankRecord& rank = ranks_.at(exit.global_rank);
    if (rank.exit || rank.lost) return;
    rank.exit = exit;
    rank.ended_by_yrun = ending_;
    --running_;
    // A large process dies slowly, and what fails because of it may be seen first.
    const bool is_first_oom_kill = !exit.oom_kill.empty() && !std::exchange(has_oom_kill_, true);
    if (is_first_oom_kill && ending_) actions_.say(who(exit.global_rank) + " " + describe_exit(exit));
    if (exit.wait_status != 0 && !ending_) {
        const int status = shell_status(exit.wait_status);
        const std::string message = who(exit.global_rank) + " " + describe_exit(exit);
        if (!exit.finalized && is_unrelated_crash(status)) told_.clear();
        if (saving()) record_if_higher(Cause::kRank, status, message);
        if (saving() && !exit.finalized && !keep_going_ && !someone_left() && running_ > 0) {
            postpone_end(message);
        } else if (!exit.finalized || keep_going_ || saving()) {
            on_failure(Cause::kRank, status, message);
        } else if (record(Cause::kRank, status, message)) {
            actions_.say(running_ > 0 ? message + " after finalizing; the others may finish" : message);
        }
    }
    end_if_none_runs();
}

/// Once a rank has left, a crash may follow from that. After SIGTERM the manager ends the job.
bool JobStatus::is_unrelated_crash(int status) const {
    const int signal = crash_signal(status);
    return signal && !told_.contains(signal) && !told_.contains(SIGTERM) && !someone_left();
}

void JobStatus::postpone_end(const std::string& message) {
    first_to_leave_ = message;
    if (told_.contains(SIGTERM)) return actions_.say(message); // the manager may give them less
    actions_.say(fmt::format("{}; after a signal, the others have up to {} minutes to finish", message,
                             kLongestSave.count()));
}

void JobStatus::rank_failed(int global_rank, int status, const std::string& what) {
    if (saving() && ranks_.at(global_rank).exit) {
        if (!someone_left() && !ending_) postpone_end(who(global_rank) + " " + what);
        return;
    }
    const bool skipped = skipped_.contains(ranks_.at(global_rank).host);
    end(Cause::kRank, status,
        who(global_rank) + " " + (skipped ? "could not start, and other ranks wait for it" : what), SIGTERM);
}

void JobStatus::give_up_ranks(int host) {
    for (const int global_rank : ranks_of_host_.at(host)) {
        RankRecord& rank = ranks_[global_rank];
        if (!rank.exit && !std::exchange(rank.lost, true)) --running_;
    }
}

void JobStatus::host_failed(int host, int status, const std::string& message) {
    if (!keep_going_ || ending_) return end(Cause::kLaunch, status, message, SIGTERM);
    if (!skipped_.try_emplace(host, message).second) return;
    give_up_ranks(host);
    on_failure(Cause::kSkippedHost, status, message);
    end_if_none_runs();
}

std::string_view JobStatus::why_skipped(int host) const {
    const auto found = skipped_.find(host);
    return found == skipped_.end() ? std::string_view() : found->second;
}

void JobStatus::hosts_lost(const protocol::Lost& lost) {
    const std::set<int> hosts(lost.hosts.begin(), lost.hosts.end());
    for (const int host : hosts) give_up_ranks(host);
    const std::size_t behind = hosts.size() - hosts.count(lost.host);
    const std::string others =
        behind ? fmt::format(" and {} reached through it", counted(behind, "host")) : "";
    const std::string message = fmt::format("lost {}{}: {}", hosts_.at(lost.host), others, lost.reason);
    if (ending_) return end(Cause::kLostHost, kOwnFailure, message, 0); // its last output is missing
    on_failure(Cause::kLostHost, kOwnFailure, message);
    end_if_none_runs();
}

void JobStatus::killed(const protocol::Lost& lost, const std::string& message) {
    for (const int host : lost.hosts) give_up_ranks(host);
    if (!ending_) record_if_higher(Cause::kSignal, 128 + SIGKILL, message);
    end(Cause::kSignal, 128 + SIGKILL, message, SIGKILL);
}

void JobStatus::end_saving() {
    if (ending_) return;
    told_.clear();
    if (someone_left()) end(Cause::kRank, 1, first_to_leave_, SIGTERM);
}

void JobStatus::timed_out(std::chrono::milliseconds limit, const std::string& awaited) {
    if (ending_) return;
    std::vector<int> running;
    for (const RankRecord& rank : ranks_) {
        if (!rank.exit && !rank.lost && rank.id.world == 0) running.push_back(rank.id.rank);
    }
    std::string list = as_ranges(running);
    if (list.size() > kLongestList) list = list.substr(0, list.rfind(',', kLongestList)) + ",...";
    const char* noun = running.size() == 1 ? "rank" : "ranks";
    std::string still = running.empty() ? "" : fmt::format(" with {} {} unfinished", noun, list);
    if (!awaited.empty()) still = " while waiting for " + awaited;
    end(Cause::kTimeout, kTimedOut, fmt::format("timed out after {:g} s{}", limit.count() / 1000.0, still),
        SIGTERM);
}

void JobStatus::on_failure(Cause cause, int status, const std::string& message) {
    const bool others_go_on = keep_going_ || (saving() && cause == Cause::kRank);
    if (!others_go_on) return end(cause, status, message, SIGTERM);
    record(cause, status, message);
    outlived_failure_ |= cause != Cause::kSkippedHost;
    if (cause != Cause::kRank || ++failed_ranks_ <= kMaxFailuresNamed) actions_.say(message);
}

bool JobStatus::calls_for_restart() const {
    if (cause_ == Cause::kSkippedHost) return outlived_failure_;
    return cause_ == Cause::kRank || cause_ == Cause::kLostHost;
}

void JobStatus::end_if_none_runs() {
    if (running_ > 0 || ending_) return;
    has_saved_ = saving();
    end(Cause::kNone, 0, "", 0);
}

bool JobStatus::record(Cause cause, int status, const std::string& message) {
    if (cause_ != Cause::kNone) return false;
    cause_ = cause;
    status_ = status;
    reason_ = message;
    return true;
}

void JobStatus::record_if_higher(Cause cause, int status, const std::string& message) {
    if (cause_ == Cause::kRank && status > status_) cause_ = Cause::kNone;
    record(cause, status, message);
}

void JobStatus::end(Cause cause, int status, const std::string& message, int signal) {
    const bool first_cause = record(cause, status, message);
    if (std::exchange(ending_, true)) {
        if (first_cause && !message.empty()) actions_.say(message);
        return;
    }
    if (failed_ranks_ > kMaxFailuresNamed)
        actions_.say(fmt::format("{} more failed", failed_ranks_ - kMaxFailuresNamed));
    const bool stops_others = running_ > 0 && cause != Cause::kLaunch;
    if (!message.empty()) actions_.say(stops_others ? message + "; ending the job" : message);
    actions_.end(signal);
}

} // namespace yasmin::job
