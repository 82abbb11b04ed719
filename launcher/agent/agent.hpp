#pragma once

#include <sys/resource.h>

#include <deque>
#include <map>

#include "launcher/agent/agent_signals.hpp"
#include "launcher/agent/oom_monitor.hpp"
#include "launcher/agent/rank_input.hpp"
#include "launcher/agent/rank_output.hpp"
#include "launcher/agent/spawner.hpp"
#include "launcher/agent/teardown.hpp"
#include "launcher/debug/host_service.hpp"
#include "launcher/mpi/host_service.hpp"
#include "launcher/plan/task_binding.hpp"
#include "launcher/stage/receiver.hpp"
#include "launcher/tree/parent_connection.hpp"

namespace yasmin::agent {

/// Runs one job's ranks on this host, and stops the loop when nothing of the job is left.
/// The process must have come from `fork_under_reaper`.
class Agent {
public:
    Agent(EventLoop& loop, tree::Parent parent, const protocol::Assign& assignment,
          std::vector<StepTask> tasks);

private:
    /// This host's share of one world.
    struct World {
        int index, first_global_rank;
        JobPlan job;
        HostPlan host;
        std::map<int, Program> programs;
        std::vector<Binding> bindings;
        std::size_t started = 0;
    };

    struct Rank {
        int global_rank;
        mpi::RankId id;
        std::chrono::system_clock::time_point started;
        std::chrono::steady_clock::time_point started_steady;
    };

    // What the parent asks for.
    void handle(const protocol::Start& start);
    void handle(const protocol::Spawn& spawn);
    void handle(const protocol::Service& service) { mpi_.receive(service.bytes); }
    void handle(const protocol::Debug& debug) { debug_.receive(debug.bytes); }
    void handle(const protocol::Credit& credit) { output_.add_credit(credit.bytes); }
    void handle(const protocol::Input& input) { input_.feed(input.bytes); }
    void handle(const protocol::Signal& signal) { signals_.from_yrun(signal); }
    void handle(const protocol::Suspend& suspend);
    void handle(const protocol::End& end);
    void handle(const stage::Piece& piece);
    void handle(const auto&) {}

    void await_staged_files(const stage::Manifest& manifest);
    void get_ready(const JobPlan& plan);
    bool prepare(World world);
    bool report_failure_of(const std::function<void()>& step);
    void start_some();
    void start_rank(World& world);
    void on_interrupt(int signal);
    void on_managers_signal(int signal);
    void reap(pid_t first);
    void record_exit(pid_t pid, int status, const rusage& usage, protocol::Exits& exits);
    void end(int signal, Millis grace);
    void on_parent_lost();
    void end_as_orphan();
    void advance();
    std::set<pid_t> rank_groups() const;
    debug::HostService::Callbacks debug_callbacks();

    EventLoop& loop_;
    const protocol::JobSpec job_;
    const int host_;
    const HostPlan host_plan_;
    const std::vector<StepTask> tasks_;
    std::optional<stage::Receiver> staged_;
    int pieces_taken_ = 0;
    Spawner spawner_;
    tree::ParentConnection parent_;
    mpi::HostService mpi_;
    debug::HostService debug_;
    RankOutput output_;
    RankInput input_;
    Teardown teardown_;
    AgentSignals signals_;
    OomMonitor oom_;
    Timer orphan_timer_;
    Deferred starter_, advancer_;

    std::deque<World> unstarted_;
    std::map<pid_t, Rank> ranks_;
    std::string rendezvous_;
    bool started_ = false, suspended_ = false, must_exit_ = false;
    bool terminated_ = false; ///< By the resource manager, which then decides when to kill.
    bool has_children_ = false, abandoned_children_ = false, idle_reported_ = false;
};

} // namespace yasmin::agent
