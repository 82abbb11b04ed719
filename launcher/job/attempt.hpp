#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launcher/debug/job_service.hpp"
#include "launcher/job/host_reports.hpp"
#include "launcher/job/input_forwarder.hpp"
#include "launcher/job/launch_progress.hpp"
#include "launcher/job/mpi_service.hpp"
#include "launcher/job/save_time.hpp"
#include "launcher/stage/sender.hpp"

namespace yasmin::job {

/// The life cycle of one attempt at a job: launch, start and end. It hands each message from the agents to
/// the part that deals with it.
class Attempt : tree::Branch::Owner {
public:
    struct Handlers {
        std::function<void()> finished, suspended;
    };

    struct FailedHost {
        std::string name, message;
        int status;
    };

    /// Hosts that have `failed` already are neither tried nor named again. Throws if an output file cannot be
    /// made.
    Attempt(const AttemptContext& context, Handlers handlers, const std::vector<FailedHost>& failed);

    JobStatus& job_status() { return status_; }
    SaveTime& save_time() { return save_time_; }
    bool is_running() const { return progress_.all_ready() && !status_.ending(); }
    bool finished() const { return status_.ending() && tree_.idle(); }

    /// If there are any, they ended the attempt before a rank started, and the job must be planned again.
    const std::vector<Alias>& aliases() const { return aliases_; }

    /// Those that it went on without.
    const std::vector<FailedHost>& failed_hosts() const { return failed_hosts_; }

    /// To every agent.
    void send(const protocol::Down& message) { tree_.send(message); }

    /// Prints the stack traces, and ends the job.
    void time_out();

    /// Call when the console may have room again.
    void resume_output() { tree_.branch().pause_output(context_.console.congested()); }

private:
    void from_below(const protocol::Up& message) override;
    void dispatch(const protocol::Up& message);
    void handle(const protocol::FilesNeeded& needed);
    void handle(const protocol::PiecesTaken& taken);
    void handle(const protocol::Ready& ready);
    void handle(const protocol::Unreachable& report);
    void handle(const protocol::Lost& lost);
    void handle(const protocol::Failure& failure);
    void handle(const protocol::Output& output);
    void handle(const protocol::Exits& exits);
    void handle(const protocol::Service& service) { mpi_.receive(service.bytes); }
    void handle(const protocol::Debug& debug) { debug_.receive(debug.host, debug.bytes); }
    void handle(const protocol::InputTaken& taken);
    void handle(const protocol::Note& note);
    void handle(const protocol::Signalled& signal) { save_time_.signalled(signal.number); }
    void handle(const protocol::Suspended&) { handlers_.suspended(); }
    void handle(const protocol::Idle&) { finish_if_done(); }
    void handle(const protocol::Heartbeat&) {}

    debug::JobService::Callbacks debug_callbacks();
    void say(const std::string& message);
    void send_pieces();
    void launch(std::vector<protocol::Member> members);
    void start();
    void start_without_the_rest();
    void forward_input();
    void stop_awaiting(int host);
    void host_failed(int host, int status, const std::string& message);
    void go_on_without(const std::vector<int>& hosts);
    void end(int signal);
    void finish_if_done();

    const AttemptContext context_;
    const Handlers handlers_;
    JobStatus status_;
    SaveTime save_time_;
    RankRegistry registry_;
    stage::Sender staged_;
    AgentTree tree_;
    MpiService mpi_;
    debug::JobService debug_;
    LaunchProgress progress_;
    HostReports reports_;
    std::vector<Alias> aliases_;
    std::vector<FailedHost> failed_hosts_;
    Timer straggler_timer_;
    std::optional<InputForwarder> input_;
    bool started_ = false, muted_ = false;
};

} // namespace yasmin::job
