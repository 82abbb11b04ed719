#include "launcher/job/attempt.hpp"

#include <algorithm>
#include <csignal>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/manager.hpp"

namespace yasmin::job {

using namespace protocol;

namespace {

/// How long after the last answer a job that can do without the other hosts waits for them, in case they are
/// aliases.
constexpr Millis kStragglerWait{1000};

/// Not if ranks are bound, which an unknown alias would put on the same CPUs.
bool may_start_without_some(const AttemptContext& context) {
    const JobPlan& job = context.plan.job;
    return context.options.keep_going && !context.options.stage && job.rendezvous_host.empty() &&
           !takes_resources(job.placement, cpu_requests(job, context.plan.hosts[0]));
}

} // namespace

Attempt::Attempt(const AttemptContext& context, Handlers handlers, const std::vector<FailedHost>& failed)
    : context_(context),
      handlers_(std::move(handlers)),
      status_(context.options.keep_going,
              {[this](const std::string& message) { say(message); }, [this](int signal) { end(signal); }}),
      save_time_(context.loop, !context.plan.job.manager.empty(), status_,
                 [this](const Up& message) { dispatch(message); }),
      registry_(context, status_),
      staged_(context.options.stage ? stage::Sender(context.plan) : stage::Sender()),
      tree_(context, staged_.manifest(), *this),
      mpi_(context, status_, registry_, tree_),
      debug_(context.loop, context.spec, status_, debug_callbacks()),
      progress_(context),
      reports_(context.plan),
      straggler_timer_(context.loop, [this] { start_without_the_rest(); }) {
    std::vector<Member> members;
    members.reserve(context.plan.hosts.size());
    for (const HostPlan& host : context.plan.hosts)
        members.push_back(tree_.member_for(registry_.add_host(host.host.name), host));
    registry_.add_world(context.plan);

    muted_ = true;
    for (const FailedHost& earlier : failed) {
        if (const std::optional<int> host = registry_.find_host(earlier.name))
            host_failed(*host, earlier.status, earlier.message);
    }
    muted_ = false;
    std::erase_if(members, [this](const Member& member) { return progress_.is_ready(member.host); });
    if (!status_.ending()) launch(std::move(members));
}

void Attempt::launch(std::vector<Member> members) {
    // No rank starts before every host is known to be there. Without logins, that is known already.
    const auto needs_login = [](const Member& member) { return member.method == LaunchMethod::kLogin; };
    const bool logs_in = std::any_of(members.begin(), members.end(), needs_login);
    // A lone host need not wait either, nor one whose job goes on without the others.
    const bool at_once = !logs_in || members.size() == 1 || context_.options.keep_going;
    const bool needs_reports = !context_.plan.job.rendezvous_host.empty() ||
                               (context_.plan.with_aliases && !tree_.known_to_differ(members));
    tree_.branch().add(std::move(members));
    if (!at_once || needs_reports || context_.options.stage) return;
    start();
    // Reading the terminal could take the answers that are meant for ssh.
    if (!logs_in || !context_.spec.stdin_is_terminal) forward_input();
}

debug::JobService::Callbacks Attempt::debug_callbacks() {
    const auto was_launched = [this] { return started_ && status_.cause() != Cause::kLaunch; };
    debug::JobService::Callbacks job;
    job.send = [this, was_launched](int host, std::string bytes) {
        if (was_launched()) send(Debug{host, std::move(bytes)});
    };
    job.has_started = [this, was_launched](int host) { return was_launched() && progress_.is_ready(host); };
    job.say = [this](const std::string& message) { say(message); };
    job.print = [this](const Output& output) { context_.console.write(output); };
    job.end_job = [this](const std::string& message) {
        status_.end(Cause::kLaunch, kOwnFailure, message, SIGTERM);
    };
    return job;
}

void Attempt::say(const std::string& message) {
    if (muted_) return;
    if (status_.ending()) debug_.close_terminals();
    context_.console.say(message);
}

void Attempt::start() {
    if (status_.ending() || started_) return;
    aliases_ = reports_.aliases();
    if (!aliases_.empty()) return status_.end(Cause::kLaunch, kOwnFailure, "", SIGTERM);
    started_ = true;
    log::info("starting the ranks");
    send(Start{reports_.rendezvous()});
}

void Attempt::start_without_the_rest() {
    start();
    if (!context_.spec.stdin_is_terminal) forward_input();
}

void Attempt::forward_input() {
    const int rank = context_.spec.stdin_rank;
    if (rank == Options::kNoRank || input_ || status_.ending()) return;
    input_.emplace(context_, tree_, rank == Options::kAllRanks ? kEveryHost : status_.ranks().at(rank).host);
}

void Attempt::time_out() { status_.timed_out(context_.options.timeout, progress_.awaited_hosts()); }

void Attempt::end(int signal) {
    log::info("ending the job");
    progress_.hide();
    input_.reset();
    const auto end_ranks = [this, signal] {
        send(End{signal});
        finish_if_done();
    };
    if (status_.cause() != Cause::kTimeout || !progress_.all_ready()) return end_ranks();
    debug_.print_stacks(end_ranks);
}

void Attempt::finish_if_done() {
    if (!finished()) return;
    debug_.finish();
    handlers_.finished();
}

void Attempt::from_below(const Up& message) {
    if (!save_time_.delays(message)) dispatch(message);
}

void Attempt::dispatch(const Up& message) {
    std::visit([this](const auto& content) { this->handle(content); }, message);
}

void Attempt::handle(const FilesNeeded& needed) {
    staged_.want(needed.host, needed.files);
    send_pieces();
}

void Attempt::handle(const PiecesTaken& taken) {
    staged_.taken(taken.count);
    send_pieces();
}

void Attempt::send_pieces() {
    if (status_.ending()) return;
    while (auto piece = staged_.next(context_.plan.hosts.size())) send(std::move(*piece));
}

void Attempt::handle(const Ready& ready) {
    log::info("{}: ready", status_.hosts().at(ready.host));
    if (const std::optional<int> same = reports_.add(ready)) {
        const std::string news =
            fmt::format("{} is the same host as {}", status_.hosts()[ready.host], status_.hosts()[*same]);
        log::info("{}", news);
        if (started_) say(news + ", but answered too late to count as one with it");
    }
    stop_awaiting(ready.host);
    if (!started_ && may_start_without_some(context_)) straggler_timer_.once(kStragglerWait);
}

void Attempt::stop_awaiting(int host) {
    if (!progress_.mark_ready(host)) return;
    start();
    forward_input();
}

void Attempt::go_on_without(const std::vector<int>& hosts) {
    mpi_.hosts_lost(hosts);
    for (const int host : hosts) {
        staged_.want(host, {});
        stop_awaiting(host);
    }
    send_pieces();
}

void Attempt::host_failed(int host, int status, const std::string& message) {
    status_.host_failed(host, status, message);
    if (status_.ending()) return;
    failed_hosts_.push_back({status_.hosts().at(host), message, status});
    go_on_without({host});
}

void Attempt::handle(const Unreachable& report) {
    const Member& member = report.members.at(0);
    const bool only_a_spawn_wants_it = member.host >= std::ssize(context_.plan.hosts);
    if (only_a_spawn_wants_it) return mpi_.host_unreachable(member.host, report.reason);
    host_failed(member.host, kOwnFailure,
                fmt::format("cannot reach {}: {}", member.destination.host, report.reason));
    // It was to be the relay of the others.
    if (!status_.ending()) tree_.branch().add({report.members.begin() + 1, report.members.end()});
}

void Attempt::handle(const Lost& lost) {
    const std::string& via = context_.plan.via;
    if (starts_steps(via) && contains(lost.reason, find_manager(via)->step_starter->cancelled))
        return status_.killed(lost, fmt::format("{} killed the ranks: {}", via, lost.reason));
    if (starts_steps(via) && save_time_.suspended() && !lost.silent)
        return status_.killed(lost, via + " killed the ranks while the job was suspended");
    if (!started_ && !context_.options.keep_going) {
        const std::string message = fmt::format("lost {}: {}", status_.hosts().at(lost.host), lost.reason);
        return status_.end(Cause::kLostHost, kOwnFailure, message, SIGTERM);
    }
    status_.hosts_lost(lost);
    go_on_without(lost.hosts);
}

void Attempt::handle(const Failure& failure) {
    host_failed(failure.host, failure.status,
                fmt::format("{}: {}", status_.hosts().at(failure.host), failure.reason));
}

void Attempt::handle(const Output& output) {
    debug_.print(output);
    resume_output();
}

void Attempt::handle(const Exits& exits) {
    for (const Exit& exit : exits.ranks) {
        const RankRecord& rank = status_.ranks().at(exit.global_rank);
        if (log::enabled()) {
            log::info("{}: rank {} ended with status {}", status_.hosts()[rank.host], rank.name(),
                      shell_status(exit.wait_status));
        }
        status_.rank_exited(exit);
    }
    debug_.print_backtraces();
    // Afterwards, so that a rank's own failure is named rather than what a neighbour's exit led to.
    mpi_.ranks_exited(exits);
}

void Attempt::handle(const InputTaken& taken) {
    if (input_) input_->acknowledge(taken);
}

void Attempt::handle(const Note& note) {
    const std::string line = fmt::format("{}: {}", status_.hosts().at(note.host), note.text);
    if (note.log) return log::write(line);
    context_.console.say(line);
}

} // namespace yasmin::job
