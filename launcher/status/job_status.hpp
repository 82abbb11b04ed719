#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "launcher/mpi/world.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::job {

/// kSkippedHost is kLaunch for a job that goes on without that host.
enum class Cause : std::uint8_t {
    kNone,
    kRank,
    kLostHost,
    kLaunch,
    kSkippedHost,
    kSignal,
    kTimeout,
    kOutput
};

struct RankRecord {
    mpi::RankId id;
    int host = 0;
    std::optional<protocol::Exit> exit;
    bool lost = false;          ///< With its host, which is lost or has failed.
    bool ended_by_yrun = false; ///< It still ran when the job was told to end.

    /// "5", or "2.5" for rank 5 of the second spawned world.
    std::string name() const;
};

/// The state of one attempt at a job: when it ends, with which status, and what the user is told. The first
/// failure decides; the ranks that are then ended are not blamed. Does no I/O.
class JobStatus {
public:
    struct Actions {
        std::function<void(const std::string& message)> say;
        /// Called once. The signal is for the ranks that still run; 0 if none does.
        std::function<void(int signal)> end;
    };

    /// A job that has gone on after its signal must again end when a rank fails.
    static constexpr std::chrono::minutes kLongestSave{10};

    JobStatus(bool keep_going, Actions actions);

    /// Hosts, and global ranks, count from 0 in the order of these calls.
    int add_host(std::string name);
    int add_rank(mpi::RankId id, int host);

    void rank_exited(const protocol::Exit& exit);
    /// `what` follows "rank R on HOST ".
    void rank_failed(int global_rank, int status, const std::string& what);
    void hosts_lost(const protocol::Lost& lost);
    /// The host cannot be reached, or cannot start its ranks.
    void host_failed(int host, int status, const std::string& message);
    /// `awaited` names the hosts that have yet to get ready, if any.
    void timed_out(std::chrono::milliseconds limit, const std::string& awaited = {});

    /// The resource manager has killed the job's processes, and `message` says so.
    void killed(const protocol::Lost& lost, const std::string& message);

    /// Between these two, a rank that fails or leaves early ends no other, and the highest status wins, as
    /// under srun. The second ends the job if one has. So does a crash that is not due to the signal.
    void begin_saving(int signal) { told_.insert(signal); }
    void end_saving();
    /// Whether the job goes on only so that the remaining ranks can save.
    bool someone_left() const { return !first_to_leave_.empty(); }
    /// Whether the last rank ended by itself, within the time to save.
    bool has_saved() const { return has_saved_; }

    /// Ends the job for any other cause. `message` may be empty.
    void end(Cause cause, int status, const std::string& message, int signal);

    /// "rank R on HOST".
    std::string who(int global_rank) const;

    bool ending() const { return ending_; }
    int running() const { return running_; }
    int status() const { return status_; }
    Cause cause() const { return cause_; }
    /// A rank has failed or a host was lost: first, or after nothing but skipped hosts.
    bool calls_for_restart() const;
    /// What the user was told of the cause.
    const std::string& reason() const { return reason_; }
    const std::vector<RankRecord>& ranks() const { return ranks_; }
    const std::vector<std::string>& hosts() const { return hosts_; }
    /// What the user was told of a host that the job went on without; empty for any other.
    std::string_view why_skipped(int host) const;

private:
    bool saving() const { return !told_.empty(); }
    bool is_unrelated_crash(int status) const;
    void postpone_end(const std::string& message);
    void on_failure(Cause cause, int status, const std::string& message);
    void record_if_higher(Cause cause, int status, const std::string& message);
    void give_up_ranks(int host);
    bool record(Cause cause, int status, const std::string& message);
    void end_if_none_runs();

    bool keep_going_;
    Actions actions_;
    std::vector<std::string> hosts_;
    std::vector<RankRecord> ranks_;
    std::vector<std::vector<int>> ranks_of_host_;
    std::map<int, std::string> skipped_;
    int running_ = 0, failed_ranks_ = 0, status_ = 0;
    Cause cause_ = Cause::kNone;
    std::string reason_;
    std::set<int> told_;            ///< The signals after which ranks are saving.
    std::string first_to_leave_;    ///< What would have ended the job, were they not.
    bool outlived_failure_ = false; ///< Of a rank, or of a host that had been reached.
    bool ending_ = false, has_saved_ = false, has_oom_kill_ = false;
};

} // namespace yasmin::job
