#include "launcher/job/attempt.hpp"

#include <algorithm>
#include <csignal>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/connect/local.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/programs/program.hpp"
#include "plugins/manager.hpp"

namespace yasmin::job {

using namespace protocol;

namespace {

constexpr int kInputBlocks = 8; // under way at once
constexpr Millis kSlowLaunch{1000}, kProgressPeriod{200};
constexpr Millis kShortestTick{125};

connect::Settings connect_settings(const Attempt::Context& context) {
    return {.via = context.plan.via,
            .ssh_options = context.options.ssh_options,
            .agent_path = own_executable(),
            .copy_agent = context.options.stage,
            .may_prompt = true};
}

/// Under Slurm even this host's CPUs and GPUs belong to the step.
bool may_skip_login(const Attempt::Context& context) {
    return context.options.via.empty() && context.plan.via != "slurm";
}

/// Programs are looked up here, from the caller's directory.
stage::Sender files_to_stage(const Attempt::Context& context) {
    stage::Sender sender;
    if (!context.options.stage) return sender;
    const JobPlan& job = context.plan.job;
    for (int index = 0; index < std::ssize(job.programs); ++index) {
        const auto environment = program_environment(job, context.plan.hosts[0], index, environ);
        sender.add_program(find_program(job.programs[index].argv, environment, job.directory).path,
                           std::string(value_in(environment, "LD_LIBRARY_PATH").value_or("")));
    }
    return sender;
}

/// A booted agent is outside any allocation.
std::unique_ptr<persistent::MuxClient> find_mux(const Attempt::Context& context) {
    if (!context.plan.via.empty() || !context.plan.job.manager.empty()) return nullptr;
    return persistent::MuxClient::find(context.loop, context.options.ssh_options);
}

JobConfig make_config(const Attempt::Context& context, const stage::Manifest& staged) {
    int fanout = tree::kDefaultFanout;
    if (const std::string_view chosen = variable("YASMIN_FANOUT"); !chosen.empty()) {
        fanout = parse_count(chosen, 2, kMaxHosts, fmt::format("YASMIN_FANOUT={}", chosen));
    }
    if (find_manager(context.plan.via)) fanout = kMaxHosts; // its starter may work only where the job began
    const Millis silence = context.options.host_timeout;
    const Millis tick = silence > Millis(0) ? std::max(silence / kMaxSilentTicks, kShortestTick) : kTick;
    return {
        encode(context.spec), connect_settings(context), fanout, context.options.verbosity > 0, staged, tick};
}

mpi::Layout layout_of(const Plan& plan) {
    mpi::Layout layout{plan.host_of_each_rank()};
    for (const ProgramPlan& program : plan.job.programs) layout.program_sizes.push_back(program.ranks);
    return layout;
}

mpi::JobFacts make_facts(const Attempt::Context& context) {
    const Plan& plan = context.plan;
    mpi::JobFacts facts{.slots = plan.job.universe, .keep_going = context.options.keep_going};
    for (const HostPlan& host : plan.hosts) facts.host_names.push_back(host.host.name);
    facts.layout = layout_of(plan);
    return facts;
}

} // namespace

Attempt::Attempt(Context context)
    : context_(std::move(context)),
      mux_(find_mux(context_)),
      job_status_(context_.options.keep_going, {[this](const std::string& message) { say(message); },
                                                [this](int signal) { end(signal); }}),
      staged_(files_to_stage(context_)),
      connections_(context_.loop, connect_settings(context_), mux_.get()),
      branch_(make_config(context_, staged_.manifest()), connections_, *this),
      coordinator_(make_facts(context_), coordinator_callbacks()),
      spawn_planner_(context_.plan),
      debug_(context_.loop, context_.spec, job_status_, debug_callbacks()),
      progress_timer_(context_.loop, [this] { show_progress(); }) {
    connections_.serve(branch_);
    std::vector<Member> members;
    std::vector<int> hosts;
    for (const HostPlan& host : context_.plan.hosts) {
        hosts.push_back(members.emplace_back(enlist(host)).host);
    }
    enrol_ranks(context_.plan, hosts);
    unready_.insert(hosts.begin(), hosts.end());

    // No rank starts before every host is known to be there. Without logins, that is known already.
    const auto needs_login = [](const Member& member) { return member.method == LaunchMethod::kLogin; };
    // A lone host need not wait either, unless reading the terminal could take the answers meant for ssh.
    const bool lone = members.size() == 1 && !context_.spec.stdin_is_terminal;
    const bool at_once = lone || std::none_of(members.begin(), members.end(), needs_login);
    branch_.add(std::move(members));
    if (at_once && !context_.options.stage) start();
    progress_timer_.once(kSlowLaunch);
}

mpi::JobCallbacks Attempt::coordinator_callbacks() {
    return {.send =
                [this](int host, std::string bytes) {
                    send(Service{host, std::move(bytes)});
                },
            .broadcast =
                [this](std::string bytes) {
                    send(Service{kEveryHost, std::move(bytes)});
                },
            .end_job =
                [this](mpi::RankId failed_rank, int status, const std::string& what) {
                    job_status_.rank_failed(first_global_ranks_.at(failed_rank.world) + failed_rank.rank,
                                            status, what);
                },
            .plan_world = [this](mpi::RankId parent,
                                 const auto& programs) { return plan_world(parent, programs); },
            .start_world = [this] { return start_world(); },
            .drop_world = [this] { spawn_planner_.withdraw(); },
            .tell =
                [this](mpi::RankId rank, const std::string& what) {
                    if (!job_status_.ending())
                        say(job_status_.who(first_global_ranks_.at(rank.world) + rank.rank) + " " + what);
                }};
}

debug::JobService::Callbacks Attempt::debug_callbacks() {
    const auto to_host = [this](int host, std::string bytes) {
        if (started_ && job_status_.cause() != Cause::kLaunch) send(Debug{host, std::move(bytes)});
    };
    const auto has_started = [this](int host) {
        return started_ && job_status_.cause() != Cause::kLaunch && !unready_.contains(host);
    };
    return {to_host, has_started, [this](const std::string& message) { say(message); },
            [this](const Output& output) { context_.console.write(output); },
            [this](const std::string& message) {
                job_status_.end(Cause::kLaunch, kOwnFailure, message, SIGTERM);
            }};
}

void Attempt::say(const std::string& message) {
    if (job_status_.ending()) debug_.close_terminals();
    context_.console.say(message);
}

Member Attempt::enlist(const HostPlan& host) {
    Member member{
        job_status_.add_host(host.host.name), {host.host.name, host.host.user, host.host.port}, encode(host)};
    host_by_name_[lowercase(host.host.name)] = member.host;
    if (may_skip_login(context_) && connect::is_this_host(member.destination)) {
        member.method = LaunchMethod::kLocal;
    } else if (mux_ && mux_->has(member.destination)) {
        member.method = LaunchMethod::kPersistent;
    }
    return member;
}

void Attempt::enrol_ranks(const Plan& plan, const std::vector<int>& hosts) {
    mpi::RankId id{static_cast<int>(first_global_ranks_.size()), 0};
    first_global_ranks_.push_back(static_cast<int>(job_status_.ranks().size()));
    for (const int place : plan.host_of_each_rank()) {
        const int global_rank = job_status_.add_rank(id, hosts[place]);
        context_.console.add_rank(global_rank, job_status_.ranks()[global_rank].name(),
                                  job_status_.hosts()[hosts[place]], context_.spec.reads_stdin(global_rank));
        ++id.rank;
    }
}

/// Hosts are matched by name, and those that are new to the job are logged in to.
std::vector<mpi::HostShare> Attempt::plan_world(mpi::RankId parent,
                                                const std::vector<mpi::SpawnedProgram>& programs) {
    if (job_status_.ending()) fail("the job is ending");
    next_world_ = spawn_planner_.plan(parent, programs);
    for (const HostPlan& host : next_world_.hosts) {
        if (!lost_hosts_.contains(lowercase(host.host.name))) continue;
        spawn_planner_.withdraw();
        fail("{} is lost", host.host.name);
    }
    std::vector<mpi::HostShare> shares;
    std::vector<Member> newcomers;
    for (const HostPlan& host : next_world_.hosts) {
        const std::string name = lowercase(host.host.name);
        if (!host_by_name_.contains(name)) newcomers.push_back(enlist({host.host}));
        shares.push_back({host_by_name_.at(name), host.host.name, encode(next_world_.job), encode(host)});
    }
    branch_.add_directly(std::move(newcomers));
    return shares;
}

mpi::Started Attempt::start_world() {
    if (job_status_.ending()) fail("the job is ending");
    std::vector<int> hosts;
    for (const HostPlan& host : next_world_.hosts)
        hosts.push_back(host_by_name_.at(lowercase(host.host.name)));
    enrol_ranks(next_world_, hosts);
    const int world = static_cast<int>(first_global_ranks_.size()) - 1;
    const std::string job_plan = encode(next_world_.job);
    for (std::size_t place = 0; place < hosts.size(); ++place) {
        send(Spawn{hosts[place], world, first_global_ranks_.back(), job_plan,
                   encode(next_world_.hosts[place])});
    }
    mpi::Layout layout = layout_of(next_world_);
    for (int& host : layout.host_of_rank) host = hosts[host];
    return {std::move(layout), job_status_.hosts()};
}

void Attempt::start() {
    if (job_status_.ending() || std::exchange(started_, true)) return;
    log::info("starting the ranks");
    send(Start{});
    const int rank = context_.spec.stdin_rank;
    if (rank == Options::kNoRank) return;
    const int host = rank == Options::kAllRanks ? kEveryHost : job_status_.ranks().at(rank).host;
    input_.emplace(context_.loop, [this, host](std::string block) {
        if (context_.spec.stdin_is_terminal && block.ends_with('\n')) context_.console.line_was_typed();
        send(Input{host, std::move(block)});
    });
    input_->allow(kInputBlocks);
}

void Attempt::end(int signal) {
    log::info("ending the job");
    progress_timer_.stop();
    context_.console.show_status("");
    input_.reset();
    if (job_status_.cause() == Cause::kTimeout && unready_.empty()) {
        return debug_.gather_stacks([this, signal](const std::string& stacks) {
            say(fmt::format("stack traces:\n{}", trimmed(stacks)));
            send(End{signal});
            finish_if_done();
        });
    }
    send(End{signal});
    finish_if_done();
}

void Attempt::finish_if_done() {
    if (!finished()) return;
    debug_.finish();
    context_.on_finished();
}

void Attempt::show_progress() {
    if (unready_.empty()) return;
    progress_timer_.once(kProgressPeriod);
    if (connect::is_asking_user()) return;
    if (std::exchange(unready_shown_, unready_.size()) == unready_.size()) return;
    const std::size_t all = context_.plan.hosts.size();
    context_.console.show_status(
        fmt::format("{} of {} hosts ready; waiting for {}", all - unready_.size(), all, awaited_hosts()));
}

std::string Attempt::awaited_hosts() const {
    const std::string& first = job_status_.hosts()[*unready_.begin()];
    return unready_.size() == 1 ? first
                                : fmt::format("{} and {}", first, counted(unready_.size() - 1, "other"));
}

void Attempt::time_out() {
    job_status_.timed_out(context_.options.timeout, unready_.empty() ? "" : awaited_hosts());
}

void Attempt::from_below(const Up& message) {
    std::visit([this](const auto& content) { this->handle(content); }, message);
}

void Attempt::handle(const FilesNeeded& needed) {
    staged_.want(needed.files);
    send_pieces();
}

void Attempt::handle(const PiecesTaken& taken) {
    staged_.taken(taken.count);
    send_pieces();
}

void Attempt::send_pieces() {
    if (job_status_.ending()) return;
    while (auto piece = staged_.next(context_.plan.hosts.size())) send(std::move(*piece));
}

void Attempt::handle(const Ready& ready) {
    log::info("{}: ready", job_status_.hosts().at(ready.host));
    if (unready_.erase(ready.host) == 0 || !unready_.empty()) return;
    context_.console.show_status("");
    start();
}

void Attempt::handle(const Unreachable& report) {
    const std::string& host = report.members.at(0).destination.host;
    if (report.members[0].host < std::ssize(context_.plan.hosts)) {
        return job_status_.end(Cause::kLaunch, kOwnFailure,
                               fmt::format("cannot reach {}: {}", host, report.reason), SIGTERM);
    }
    lost_hosts_.insert(lowercase(host)); // only a spawn wanted it
    coordinator_.host_lost(report.members[0].host, "it cannot be reached: " + report.reason);
}

void Attempt::handle(const Lost& lost) {
    if (!started_) { // --keep-going is for a job that runs
        const std::string message =
            fmt::format("lost {}: {}", job_status_.hosts().at(lost.host), lost.reason);
        return job_status_.end(Cause::kLostHost, kOwnFailure, message, SIGTERM);
    }
    job_status_.hosts_lost(lost);
    for (const int host : lost.hosts) lost_hosts_.insert(lowercase(job_status_.hosts().at(host)));
    for (const int host : lost.hosts) coordinator_.host_lost(host, "it is lost");
    for (const RankRecord& rank : job_status_.ranks()) {
        const bool here = rank.lost && std::count(lost.hosts.begin(), lost.hosts.end(), rank.host);
        if (here && !job_status_.ending()) coordinator_.rank_exited(rank.id);
    }
}

void Attempt::handle(const Failure& failure) {
    const std::string message = fmt::format("{}: {}", job_status_.hosts().at(failure.host), failure.reason);
    job_status_.end(Cause::kLaunch, failure.status, message, SIGTERM);
}

void Attempt::handle(const Output& output) {
    debug_.print(output);
    resume_output();
}

void Attempt::handle(const Exits& exits) {
    for (const Exit& exit : exits.ranks) {
        const RankRecord& rank = job_status_.ranks().at(exit.global_rank);
        if (log::enabled()) {
            log::info("{}: rank {} ended with status {}", job_status_.hosts()[rank.host], rank.name(),
                      shell_status(exit.wait_status));
        }
        job_status_.rank_exited(exit);
        spawn_planner_.rank_exited(rank.id);
    }
    debug_.print_backtraces();
    // Afterwards, so that a rank's own failure is named rather than what a neighbour's exit led to.
    for (const Exit& exit : exits.ranks) {
        if (!job_status_.ending()) coordinator_.rank_exited(job_status_.ranks()[exit.global_rank].id);
    }
}

void Attempt::handle(const InputTaken& taken) {
    if (input_ && !taken.closed) input_->allow(taken.blocks);
}

void Attempt::handle(const Note& note) {
    const std::string line = fmt::format("{}: {}", job_status_.hosts().at(note.host), note.text);
    if (note.log) return log::write(line);
    context_.console.say(line);
}

} // namespace yasmin::job
