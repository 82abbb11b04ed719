#include "launcher/job/job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <deque>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/job/attempt.hpp"
#include "launcher/job/job_signals.hpp"
#include "launcher/output/files.hpp"
#include "launcher/status/summary.hpp"
#include "plugins/manager.hpp"

namespace yasmin::job {
namespace {

/// How long Ctrl-Z waits to hear that the ranks have stopped.
constexpr Millis kSuspendWait{2000};
/// How long a job that must end waits for a reader that takes nothing, or for agents after SIGKILL.
constexpr Millis kStallWait{2000}, kStallCheck{250};
/// How long after the grace period an agent may take to report its ranks' end.
constexpr Millis kKillWait{10'000};

protocol::JobSpec make_spec(const Options& options, const Plan& plan) {
    const bool keys_go_to_gdb = !options.debug.gdb_ranks.empty() && ::isatty(STDIN_FILENO);
    return {.id = random_hex(4),
            .plan = plan.job,
            .inheritance = protocol::Inheritance::of_this_process(),
            .stdin_rank = InputReader::needed() && !keys_go_to_gdb ? options.stdin_rank : Options::kNoRank,
            .stdin_is_terminal = ::isatty(STDIN_FILENO) == 1,
            .grace = options.grace,
            .debug = options.debug};
}

/// A job that its manager runs again keeps what the earlier runs wrote.
OutputOptions output_options(const Options& options, const Plan& plan) {
    OutputOptions output = options.output;
    if (const Manager* manager = find_manager(plan.job.manager); manager && manager->restart_count)
        output.append |= to_count(variable(manager->restart_count)) > 0;
    return output;
}

bool runs_under_a_shell_on_a_terminal() {
    const Fd terminal(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    return terminal && ::tcgetpgrp(terminal.get()) == ::getpgrp() && ::getsid(0) != ::getpid();
}

/// What outlasts the attempts at a job: its console, its signals and its clock.
class Job {
public:
    Job(const Options& options, const Plan& plan)
        : options_(options),
          plan_(&plan),
          spec_(make_spec(options, plan)),
          console_(loop_, output_options(options, plan), spec_.id,
                   {.progressed = [this] { on_output_progress(); },
                    .failed = [this](const std::string& message) { on_output_failure(kOwnFailure, message); },
                    .reader_gone = [this] { on_output_failure(128 + SIGPIPE, ""); }}),
          advancer_(loop_, [this] { advance(); }),
          timeout_(loop_, [this] { time_out(); }),
          suspender_(loop_, [] { std::raise(SIGSTOP); }),
          stall_checker_(loop_, [this] { check_for_stall(); }) {
        spec_.streams = console_.streams(plan.job.size);
        raise_descriptor_limit();
    }

    int run() {
        const Millis began = EventLoop::now();
        Fd summary;
        if (!options_.summary_file.empty()) summary = output::create_file(summary_path());
        handle_signals();
        if (options_.timeout > Millis(0)) timeout_.once(options_.timeout);
        log::info("job {}: {} on {}", spec_.id, counted(plan_->job.size, "rank"),
                  counted(plan_->hosts.size(), "host"));
        start_attempt();
        loop_.run();

        const int status = attempt_->job_status().status();
        if (!summary) return status;
        const Outcome outcome{spec_.id, status, spec_.restart, EventLoop::now() - began};
        if (!write_all(summary.get(), summarise(outcome, attempt_->job_status())) ||
            ::close(summary.release()) < 0) {
            fail_errno("cannot write to " + summary_path());
        }
        return status;
    }

    Cause cause() { return attempt_->job_status().cause(); }

private:
    enum class Phase : std::uint8_t { kRunning, kFlushing, kClosing };

    std::string summary_path() const {
        return output::expand_pattern(options_.summary_file, {"%r", "%h", spec_.id});
    }

    void start_attempt(const std::vector<Attempt::FailedHost>& failed = {}) {
        phase_ = Phase::kRunning;
        const auto suspended = [this] {
            if (suspender_.running()) suspender_.once(Millis(0));
        };
        attempt_.emplace(AttemptContext{loop_, options_, *plan_, spec_, console_},
                         Attempt::Handlers{[this] { advancer_.arm(); }, suspended}, failed);
    }

    void advance() {
        if (!attempt_->finished()) return;
        if (phase_ == Phase::kRunning) {
            phase_ = Phase::kFlushing;
            console_.flush();
        }
        if (!console_.drained()) return;
        if (phase_ == Phase::kClosing) return loop_.stop();

        if (attempt_->save_time().terminated_at() || attempt_->job_status().has_saved()) must_end_ = true;
        if (!attempt_->aliases().empty()) {
            if (!must_end_) return merge_hosts();
            console_.say("the job was ended before any rank started");
        }
        if (attempt_->job_status().calls_for_restart() && !must_end_ && spec_.restart < options_.restarts) {
            console_.say(fmt::format("restarting the job ({} of {})", ++spec_.restart, options_.restarts));
            return start_attempt();
        }
        phase_ = Phase::kClosing;
        console_.close_files();
        advancer_.arm();
    }

    void merge_hosts() {
        plan_ = &later_plans_.emplace_back(plan_->with_aliases(*plan_, attempt_->aliases()));
        spec_.plan = plan_->job;
        spec_.streams = console_.streams(plan_->job.size);
        start_attempt(std::vector(attempt_->failed_hosts())); // a copy, which outlasts that attempt
        console_.remove_unused_files(plan_->job.size);
    }

    void on_output_progress() {
        attempt_->resume_output();
        if (phase_ != Phase::kRunning) advancer_.arm();
    }

    void on_output_failure(int status, const std::string& message) {
        must_end_ = true;
        JobStatus& job_status = attempt_->job_status();
        const bool cause_is_known = job_status.ending() && job_status.cause() != Cause::kNone;
        if (cause_is_known && job_status.cause() != Cause::kOutput && !message.empty()) console_.say(message);
        job_status.end(Cause::kOutput, status, message, SIGTERM);
    }

    void handle_signals() {
        signals_.emplace(
            loop_, *plan_,
            JobSignals::Handlers{.interrupt = [this](int signal) { interrupt(signal); },
                                 .suspend = [this](bool on) { suspend(on); },
                                 .pass_on = [this](const protocol::Signal& signal) { pass_on(signal); },
                                 .is_running = [this] { return attempt_->is_running(); },
                                 .terminated_at = [this] { return attempt_->save_time().terminated_at(); }});
    }

    void pass_on(const protocol::Signal& signal) {
        attempt_->save_time().signalled(signal.number);
        attempt_->send(signal);
    }

    void suspend(bool on) {
        if (std::exchange(suspended_, on) == on) return;
        if (on) {
            suspender_.once(kSuspendWait);
        } else {
            suspender_.stop();
        }
        attempt_->send(protocol::Suspend{on});
    }

    /// Only the keyboard's signals mean "at once" the second time: `timeout` and batch systems repeat theirs.
    void interrupt(int signal) {
        suspend(false);
        JobStatus& job_status = attempt_->job_status();
        const bool is_repeated = job_status.ending() && (signal == SIGINT || signal == SIGQUIT);
        job_status.end(Cause::kSignal, 128 + signal, fmt::format("got {}", signal_name(signal)), signal);
        if (is_repeated) attempt_->send(protocol::End{SIGKILL});
        limit_shutdown(kStallWait, is_repeated);
    }

    void time_out() {
        attempt_->time_out();
        must_end_ = true;
        if (cause() != Cause::kNone) limit_shutdown(std::max(options_.grace, kStallWait), false);
    }

    void limit_shutdown(Millis timeout, bool killed) {
        must_end_ = true;
        stall_left_ = stall_timeout_ = std::min(timeout, stall_timeout_);
        killed_ |= killed;
        if (!ranks_due_) ranks_due_ = EventLoop::now() + options_.grace + kKillWait;
        stall_checker_.every(kStallCheck);
    }

    void check_for_stall() {
        const std::uint64_t before = std::exchange(bytes_written_, console_.bytes_written());
        const bool moved = bytes_written_ != before;
        const bool ranks_run = attempt_->job_status().running() > 0;
        const bool agent_is_stuck = ranks_run && EventLoop::now() > *ranks_due_;
        const bool stalled = killed_ || agent_is_stuck || (!moved && !console_.drained() && !ranks_run);
        stall_left_ = stalled ? stall_left_ - kStallCheck : stall_timeout_;
        if (stall_left_ > Millis(0)) return;
        if (!console_.drained()) console_.say("dropping output that nobody reads");
        stall_checker_ = Timer(loop_, [this] { loop_.stop(); });
        stall_checker_.once(kStallCheck); // time to write that message
    }

    const Options& options_;
    const Plan* plan_;
    std::deque<Plan> later_plans_; ///< Made when hosts turned out to be one.
    protocol::JobSpec spec_;
    EventLoop loop_;
    output::Console console_;
    Deferred advancer_;
    Timer timeout_, suspender_, stall_checker_;
    std::optional<JobSignals> signals_;
    std::optional<Attempt> attempt_;
    Phase phase_ = Phase::kRunning;
    Millis stall_timeout_ = Millis::max(), stall_left_{0};
    std::optional<Millis> ranks_due_;
    std::uint64_t bytes_written_ = 0;
    bool must_end_ = false, suspended_ = false, killed_ = false;
};

} // namespace

int run(const Options& options, const Plan& plan) {
    std::optional<Job> job(std::in_place, options, plan);
    const int status = job->run();
    const bool interrupted = job->cause() == Cause::kSignal && status == 128 + SIGINT;
    job.reset();
    // A shell that saw the Ctrl-C too breaks off its loop or script only if the command dies of it.
    if (interrupted && runs_under_a_shell_on_a_terminal()) {
        std::signal(SIGINT, SIG_DFL);
        std::raise(SIGINT);
    }
    return status;
}

} // namespace yasmin::job
