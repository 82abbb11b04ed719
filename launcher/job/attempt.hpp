#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/debug/job_service.hpp"
#include "launcher/job/input_reader.hpp"
#include "launcher/mpi/coordinator.hpp"
#include "launcher/mpi/spawn_planner.hpp"
#include "launcher/output/console.hpp"
#include "launcher/persistent/mux_client.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/stage/sender.hpp"
#include "launcher/status/job_status.hpp"
#include "launcher/tree/child_connections.hpp"

namespace yasmin::job {

/// One attempt at a job: the root of the tree, from the first login until nothing of it is left.
class Attempt : tree::Branch::Owner {
public:
    /// All of it outlives the attempt.
    struct Context {
        EventLoop& loop;
        const Options& options;
        const Plan& plan;
        const protocol::JobSpec& spec;
        output::Console& console;
        std::function<void()> on_finished, on_suspended;
    };

    /// Throws if an output file cannot be made.
    explicit Attempt(Context context);

    JobStatus& job_status() { return job_status_; }
    bool finished() const { return job_status_.ending() && branch_.idle(); }

    /// To every agent.
    void send(const protocol::Down& message) { branch_.send(message); }

    /// Prints the stack traces, and ends the job.
    void time_out();

    /// Call when the console may have room again.
    void resume_output() { branch_.pause_output(context_.console.congested()); }

private:
    void from_below(const protocol::Up& message) override;
    void handle(const protocol::FilesNeeded& needed);
    void handle(const protocol::PiecesTaken& taken);
    void handle(const protocol::Ready& ready);
    void handle(const protocol::Unreachable& report);
    void handle(const protocol::Lost& lost);
    void handle(const protocol::Failure& failure);
    void handle(const protocol::Output& output);
    void handle(const protocol::Exits& exits);
    void handle(const protocol::Service& service) { coordinator_.receive(service.bytes); }
    void handle(const protocol::Debug& debug) { debug_.receive(debug.host, debug.bytes); }
    void handle(const protocol::InputTaken& taken);
    void handle(const protocol::Note& note);
    void handle(const protocol::Suspended&) { context_.on_suspended(); }
    void handle(const protocol::Idle&) { finish_if_done(); }
    void handle(const protocol::Heartbeat&) {}

    mpi::JobCallbacks coordinator_callbacks();
    debug::JobService::Callbacks debug_callbacks();
    void say(const std::string& message);
    std::vector<mpi::HostShare> plan_world(mpi::RankId parent,
                                           const std::vector<mpi::SpawnedProgram>& programs);
    mpi::Started start_world();
    protocol::Member enlist(const HostPlan& host);
    void enrol_ranks(const Plan& plan, const std::vector<int>& hosts);
    void send_pieces();
    void start();
    void end(int signal);
    void finish_if_done();
    void show_progress();
    std::string awaited_hosts() const;

    Context context_;
    std::unique_ptr<persistent::MuxClient> mux_;
    JobStatus job_status_;
    stage::Sender staged_;
    tree::ChildConnections connections_;
    tree::Branch branch_;
    mpi::Coordinator coordinator_;
    mpi::SpawnPlanner spawn_planner_;
    Plan next_world_;
    debug::JobService debug_;
    std::optional<InputReader> input_;
    std::unordered_map<std::string, int> host_by_name_;
    std::vector<int> first_global_ranks_; ///< Of each world.
    std::set<int> unready_;
    std::set<std::string> lost_hosts_;
    Timer progress_timer_;
    std::size_t unready_shown_ = 0;
    bool started_ = false;
};

} // namespace yasmin::job
