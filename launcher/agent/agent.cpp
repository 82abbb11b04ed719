#include "launcher/agent/agent.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "base/host_identity.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "launcher/agent/descendants.hpp"
#include "launcher/agent/reaper.hpp"
#include "launcher/mpi/container_settings.hpp"
#include "launcher/plan/environment.hpp"

namespace yasmin::agent {

using namespace protocol;
using std::chrono::duration_cast;
using std::chrono::microseconds;

namespace {

/// Starting ranks gives way to other events this often.
constexpr Millis kStartSlice{10};
/// With yrun gone, nobody waits for a checkpoint.
constexpr Millis kOrphanGrace{1000};
/// When Slurm ends a job, yrun may be killed with the batch script before this host has had its SIGTERM.
constexpr Millis kManagerWait{3000};

int count_readers(const JobSpec& job, const std::vector<int>& ranks) {
    if (job.stdin_rank == Options::kNoRank) return 0;
    return static_cast<int>(
        std::count_if(ranks.begin(), ranks.end(), [&](int rank) { return job.reads_stdin(rank); }));
}

/// By their place in the job's list.
std::map<int, Program> find_programs(const JobPlan& job, const HostPlan& host) {
    std::map<int, Program> programs;
    for (const int rank : host.ranks) {
        const int index = job.program_of(rank);
        if (programs.contains(index)) continue;
        programs[index] =
            find_program(job.programs[index].argv, program_environment(job, host, index, environ),
                         working_directory(job, host, index));
    }
    return programs;
}

microseconds to_microseconds(timeval time) {
    return std::chrono::seconds(time.tv_sec) + microseconds(time.tv_usec);
}

} // namespace

Agent::Agent(EventLoop& loop, tree::Parent parent, const Assign& assignment, std::vector<StepTask> tasks)
    : loop_(loop),
      job_(decode_job(assignment.config.job)),
      host_(assignment.members.at(0).host),
      host_plan_(decode_host_plan(assignment.members[0].plan)),
      tasks_(std::move(tasks)),
      spawner_(job_.inheritance),
      parent_(loop, std::move(parent), assignment,
              {[this](const Down& message) {
                   std::visit([this](const auto& content) { this->handle(content); }, message);
               },
               [this] { on_parent_lost(); }}),
      mpi_(
          loop, job_.id, host_,
          [this](std::string bytes) {
              parent_.send(Service{host_, std::move(bytes)});
          },
          [](std::string_view job, std::string_view host) {
              find_programs(decode_job_plan(job), decode_host_plan(host));
          }),
      debug_(loop, job_.id, job_.debug, debug_callbacks()),
      output_(
          loop, assignment.credit, [this](const Output& output) { parent_.send(output); },
          [this] { advancer_.arm(); }),
      input_(loop, count_readers(job_, host_plan_.ranks), [this](InputTaken taken) { parent_.send(taken); }),
      teardown_(loop, output_,
                [this] {
                    parent_.send(Note{host_, "some processes did not end on SIGKILL and are left behind"});
                    abandoned_children_ = true;
                    advance();
                }),
      signals_(loop, {.ranks = [this] { return rank_groups(); },
                      .child_ended = [this](pid_t first) { reap(first); },
                      .interrupted = [this](int signal) { on_interrupt(signal); },
                      .signalled = [this](int signal) { on_managers_signal(signal); }}),
      oom_(loop, [this] { return rank_groups(); }),
      orphan_timer_(loop, [this] { end_as_orphan(); }),
      starter_(loop, [this] { start_some(); }),
      advancer_(loop, [this] { advance(); }) {
    if (assignment.config.staged.empty() || host_plan_.ranks.empty()) {
        get_ready(job_.plan);
    } else {
        await_staged_files(assignment.config.staged);
    }
    oom_.start();
}

debug::HostService::Callbacks Agent::debug_callbacks() {
    const auto running_ranks = [this] {
        std::vector<debug::Target> targets;
        for (const auto& [pid, rank] : ranks_) targets.push_back({rank.global_rank, rank.id.world, pid});
        return targets;
    };
    const auto send = [this](std::string bytes) { parent_.send(Debug{host_, std::move(bytes)}); };
    return {send, running_ranks, [this] { advancer_.arm(); }};
}

void Agent::await_staged_files(const stage::Manifest& manifest) {
    report_failure_of([&] {
        remove_if_killed(staged_.emplace(manifest, job_.plan, host_plan_).folder());
        parent_.send(FilesNeeded{host_, staged_->wanted()});
    });
}

void Agent::handle(const stage::Piece& piece) {
    if (!staged_ || teardown_.begun()) return;
    const bool stored = report_failure_of([&] {
        if (staged_->take(piece)) get_ready(staged_->job());
        parent_.send(PiecesTaken{++pieces_taken_});
    });
    if (!stored) staged_.reset();
}

void Agent::get_ready(const JobPlan& plan) {
    if (!prepare({0, 0, plan, host_plan_})) return;
    report_failure_of([&] {
        Ready ready{host_};
        if (!host_plan_.ranks.empty() && std::ssize(host_plan_.ranks) < plan.size)
            ready.identity = login_identity();
        if (!host_plan_.ranks.empty() && !plan.rendezvous_host.empty()) {
            const Program& program = unstarted_.back().programs.begin()->second;
            ready.network = view_network(plan.rendezvous_host,
                                         value_in(program.environment, "YASMIN_INTERFACES").value_or(""));
        }
        parent_.send(ready);
    });
}

bool Agent::report_failure_of(const std::function<void()>& step) {
    try {
        step();
        return true;
    } catch (const Error& error) {
        const auto* start_error = dynamic_cast<const StartError*>(&error);
        parent_.send(Failure{host_, start_error ? start_error->status : kOwnFailure, error.what()});
        unstarted_.clear();
        return false;
    }
}

bool Agent::prepare(World world) {
    if (world.host.ranks.empty()) return true;
    return report_failure_of([&] {
        world.programs = find_programs(world.job, world.host);
        world.bindings = bind_ranks(world.job.placement, cpu_requests(world.job, world.host));
        if (world.index == 0) bind_as_tasks(world.job, world.host, tasks_, world.bindings);
        mpi_.add_world(world.index, world.job.size, world.host.ranks);
        unstarted_.push_back(std::move(world));
    });
}

void Agent::handle(const Start& start) {
    if (!started_) rendezvous_ = start.rendezvous;
    started_ = true;
    start_some();
}

void Agent::handle(const Spawn& spawn) {
    idle_reported_ = false;
    if (!teardown_.begun()) {
        prepare({spawn.world, spawn.first_global_rank, decode_job_plan(spawn.job_plan),
                 decode_host_plan(spawn.host_plan)});
    }
    handle(Start{});
}

void Agent::start_some() {
    if (!started_ || suspended_) return;
    const Millis until = EventLoop::now() + kStartSlice;
    report_failure_of([&] {
        while (!unstarted_.empty() && EventLoop::now() < until) {
            World& world = unstarted_.front();
            start_rank(world);
            if (++world.started == world.host.ranks.size()) unstarted_.pop_front();
        }
    });
    (unstarted_.empty() ? advancer_ : starter_).arm();
}

void Agent::start_rank(World& world) {
    const int local = static_cast<int>(world.started), rank = world.host.ranks[local];
    const int global_rank = world.first_global_rank + rank, program = world.job.program_of(rank);
    const Binding& binding = world.bindings[local];

    mpi::RankAccess access = mpi_.open_rank({world.index, rank}, program);
    const Program& common = world.programs.at(program);
    mpi::add_container_settings(common.argv, common.environment, access.environment);
    std::vector<std::string> variables = rank_environment(world.job, world.host, local, binding);
    variables.insert(variables.end(), access.environment.begin(), access.environment.end());
    if (!rendezvous_.empty()) variables.push_back("MASTER_ADDR=" + rendezvous_);
    variables.push_back("YASMIN_JOB=" + job_.id);
    variables.push_back(fmt::format("YASMIN_RESTART={}", job_.restart));

    std::optional<Program> placeholder =
        debug_.prepare_rank(global_rank, world.index > 0, world.programs.at(program), variables);

    const bool reads = job_.reads_stdin(global_rank), interactive = reads && job_.stdin_is_terminal;
    const auto open_output = [&](Stream stream, StreamSpec spec) {
        spec.shared |= world.index > 0;
        return output_.open(global_rank, stream, spec, interactive);
    };
    const Fd in = reads ? input_.open(global_rank) : Fd();
    const Fd out = open_output(Stream::kOut, job_.streams.out);
    const Fd err = job_.streams.joined ? Fd() : open_output(Stream::kErr, job_.streams.err);

    const Rank record{
        global_rank, {world.index, rank}, std::chrono::system_clock::now(), std::chrono::steady_clock::now()};
    const pid_t pid =
        spawner_.spawn(placeholder ? *placeholder : world.programs.at(program), variables,
                       {in.get(), out.get(), (err ? err : out).get(), access.socket.get()}, binding);
    ranks_.emplace(pid, record);
    has_children_ = true;
    if (placeholder) debug_.attach_gdb({global_rank, world.index, pid}, *placeholder);
    log::info("rank {} is process {}", rank, pid);
    if (world.job.placement.report) {
        parent_.send(Note{host_, fmt::format("rank {}: {}", rank, describe_binding(pid, binding))});
    }
}

std::set<pid_t> Agent::rank_groups() const {
    std::set<pid_t> groups;
    for (const auto& [pid, rank] : ranks_) groups.insert(pid);
    return groups;
}

void Agent::handle(const Suspend& suspend) {
    suspended_ = suspend.on;
    const int signal = suspend.on ? SIGSTOP : SIGCONT;
    for (const pid_t group : rank_groups()) ::kill(-group, signal);
    signal_descendants(signal, rank_groups());
    if (suspend.on) parent_.send(Suspended{});
    starter_.arm();
}

void Agent::handle(const End& message) {
    must_exit_ = true;
    end(message.signal, job_.grace);
}

void Agent::on_parent_lost() {
    must_exit_ = true;
    output_.add_credit(std::numeric_limits<std::int64_t>::max() / 2); // to read and drop
    if (!has_group_of_step() || ranks_.empty() || teardown_.begun()) return end_as_orphan();
    unstarted_.clear();
    orphan_timer_.once(kManagerWait);
}

void Agent::end_as_orphan() {
    const bool ranks_may_be_saving = terminated_ && has_group_of_step() && !ranks_.empty();
    if (!ranks_may_be_saving) end(SIGTERM, std::min(job_.grace, kOrphanGrace));
}

void Agent::end(int signal, Millis grace) {
    unstarted_.clear();
    if (signal != 0) debug_.detach();
    teardown_.begin(signal, grace, rank_groups());
    advance();
}

void Agent::on_interrupt(int signal) {
    if (teardown_.begun()) return;
    parent_.send(Lost{host_, {host_}, "its agent got " + signal_name(signal)});
    end(SIGTERM, job_.grace);
}

void Agent::on_managers_signal(int signal) {
    if (signal == SIGTERM && (!started_ || !unstarted_.empty())) return on_interrupt(signal);
    terminated_ |= signal == SIGTERM;
    parent_.send(Signalled{signal});
}

/// `first` raised the signal, so it ended before the others, and may be what made them end.
void Agent::reap(pid_t first) {
    Exits exits;
    for (pid_t wanted = first > 0 ? first : -1;; wanted = -1) {
        int status = 0;
        rusage usage{};
        const pid_t pid = ::wait4(wanted, &status, WNOHANG, &usage);
        if (pid > 0) record_exit(pid, status, usage, exits);
        if (pid > 0 || wanted != -1) continue;
        has_children_ = pid == 0;
        break;
    }
    if (!exits.ranks.empty()) {
        parent_.send(exits);
        idle_reported_ = false;
    }
    if (must_exit_ && ranks_.empty() && !teardown_.begun()) return end_as_orphan();
    advance();
}

void Agent::record_exit(pid_t pid, int status, const rusage& usage, Exits& exits) {
    const auto found = ranks_.extract(pid);
    if (!found) return;
    const Rank& rank = found.mapped();
    output_.catch_up(rank.global_rank);
    input_.close(rank.global_rank);
    mpi_.rank_exited(rank.id);
    exits.ranks.push_back(
        {.global_rank = rank.global_rank,
         .pid = pid,
         .wait_status = status,
         .started = duration_cast<microseconds>(rank.started.time_since_epoch()),
         .wall = duration_cast<microseconds>(std::chrono::steady_clock::now() - rank.started_steady),
         .user = to_microseconds(usage.ru_utime),
         .system = to_microseconds(usage.ru_stime),
         .peak_memory = usage.ru_maxrss * 1024,
         .finalized = mpi_.has_finalized(rank.id),
         .oom_kill = shell_status(status) == 128 + SIGKILL ? oom_.explain(pid, usage.ru_maxrss * 1024) : ""});
}

/// Takes the steps that are due once ranks, their leftovers or their output have come to an end.
void Agent::advance() {
    if (!unstarted_.empty() || !(started_ || teardown_.begun())) return;
    if (ranks_.empty() && teardown_.begun()) mpi_.finish();
    if (has_children_ && !abandoned_children_) {
        if (ranks_.empty() && teardown_.begun()) teardown_.only_leftovers_remain();
        return;
    }
    if (teardown_.begun()) {
        teardown_.finish();
        output_.wind_down();
    }
    if (!output_.drained() || debug_.busy()) return;
    if (!std::exchange(idle_reported_, true)) parent_.send(Idle{});
    if (must_exit_) parent_.when_sent([this] { loop_.stop(); });
}

} // namespace yasmin::agent
