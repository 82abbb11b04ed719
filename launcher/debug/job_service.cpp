#include "launcher/debug/job_service.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/bad_address.hpp"
#include "launcher/debug/job_socket.hpp"
#include "launcher/debug/report.hpp"
#include "launcher/output/files.hpp"

namespace yasmin::debug {
namespace {

constexpr Millis kTimeout{8000};
constexpr std::size_t kMaxBacktraces = 10, kMaxOutputKept = 64 << 20;

} // namespace

JobService::JobService(EventLoop& loop, const protocol::JobSpec& spec, const job::JobStatus& job_status,
                       Callbacks callbacks)
    : loop_(loop),
      spec_(spec),
      job_status_(job_status),
      callbacks_(std::move(callbacks)),
      listener_(listen_as_job(spec.id)),
      listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }),
      owner_search_(loop, search_callbacks()) {
    if (!spec.debug.profile_file.empty())
        reports_.emplace(output::expand_pattern(spec.debug.profile_file, {"%r", "%h", spec.id}),
                         callbacks_.say);
    const std::vector<int>& chosen = spec.debug.gdb_ranks;
    if (chosen.empty()) return;
    if (chosen.back() >= spec.plan.size)
        fail("--gdb names rank {}, but the job has {}", chosen.back(), counted(spec.plan.size, "rank"));
    terminals_.emplace(loop, spec.id, chosen, callbacks_.end_job);
}

std::set<int> JobService::active_hosts() const {
    std::set<int> hosts;
    for (const job::RankRecord& rank : job_status_.ranks()) {
        if (!rank.exit && !rank.lost && callbacks_.has_started(rank.host)) hosts.insert(rank.host);
    }
    return hosts;
}

OwnerSearch::Callbacks JobService::search_callbacks() {
    const auto ask_hosts = [this](const FindOwners& request) {
        std::set<int> hosts = job_status_.ending() ? std::set<int>() : active_hosts();
        for (const int host : hosts) callbacks_.send(host, encode(request));
        return hosts;
    };
    const auto done = [this](const Target& crash, const std::vector<Owner>& owners) {
        owners_[crash.global_rank] =
            explain_by_owners(crash.address, owners, [this](int rank) { return job_status_.who(rank); });
        send_to_host_of(crash.global_rank, LetDie{crash.global_rank});
    };
    return {ask_hosts, done};
}

void JobService::receive(int host, std::string_view bytes) {
    Message message = decode(bytes);
    if (auto* found = std::get_if<Snapshots>(&message)) {
        if (found->request_id == Snapshots::kCrashes) {
            for (const Snapshot& crash : found->ranks) crashes_[crash.target.global_rank] = crash;
            print_backtraces();
        } else if (requests_.contains(found->request_id)) {
            StackRequest& request = requests_.at(found->request_id);
            std::move(found->ranks.begin(), found->ranks.end(), std::back_inserter(request.ranks));
            request.silent_hosts.erase(host);
            if (request.silent_hosts.empty()) finish_request(found->request_id);
        }
    } else if (const auto* resumed = std::get_if<Resumed>(&message)) {
        for (const Target& crash : resumed->unexplained) owner_search_.start(crash);
    } else if (const auto* owners = std::get_if<Owners>(&message)) {
        owner_search_.receive(host, *owners);
    } else if (std::holds_alternative<PrintStacks>(message)) {
        print_stacks([this, host] { callbacks_.send(host, encode(PrintStacks{})); });
    } else if (const auto* report = std::get_if<Report>(&message); report && reports_) {
        reports_->receive(report->bytes);
    } else if (const auto* text = std::get_if<Text>(&message); text && terminals_) {
        terminals_->show(*text);
    } else if (const auto* hang_up = std::get_if<HangUp>(&message); hang_up && terminals_) {
        if (!hang_up->problem.empty())
            return callbacks_.end_job(fmt::format("{}: {}", job_status_.hosts().at(host), hang_up->problem));
        terminals_->detach(hang_up->global_rank);
        if (!terminals_->cover_terminal()) print_kept_output(0);
    }
}

void JobService::print_backtraces() {
    std::erase_if(crashes_, [this](const auto& entry) {
        const job::RankRecord& rank = job_status_.ranks().at(entry.first);
        if (!rank.exit) return false;
        const bool is_blamed = rank.exit->wait_status != 0 && !rank.ended_by_yrun;
        Snapshot crash = entry.second;
        if (const auto owner = owners_.extract(entry.first); owner && crash.explanation.empty())
            crash.explanation = owner.mapped();
        if (is_blamed && printed_.size() < kMaxBacktraces && printed_.insert(crash.threads).second)
            callbacks_.say(backtrace(crash, rank.name()));
        return true;
    });
}

void JobService::print_stacks(std::function<void()> done) {
    gather_stacks([this, done = std::move(done)](const std::string& stacks) {
        callbacks_.say(fmt::format("stack traces:\n{}", trimmed(stacks)));
        done();
    });
}

void JobService::gather_stacks(std::function<void(const std::string&)> done) {
    const int number = ++last_number_;
    StackRequest& request = requests_[number];
    request.done = std::move(done);
    request.silent_hosts = active_hosts();
    if (request.silent_hosts.empty()) return finish_request(number);
    for (const int host : request.silent_hosts) callbacks_.send(host, encode(AskStacks{number}));
    request.timer = Timer(loop_, [this, number] { finish_request(number); });
    request.timer.once(kTimeout);
}

void JobService::finish_request(int number) {
    StackRequest request = std::move(requests_.extract(number).mapped());
    for (int global_rank = 0; global_rank < std::ssize(job_status_.ranks()); ++global_rank) {
        const job::RankRecord& rank = job_status_.ranks()[global_rank];
        if (rank.exit) {
            request.ranks.push_back({.target = {global_rank}, .threads = {{"(ended)"}}});
        } else if (!callbacks_.has_started(rank.host)) {
            request.ranks.push_back(
                {.target = {global_rank}, .threads = {{"(not started: the launch is under way)"}}});
        } else if (rank.lost || request.silent_hosts.contains(rank.host)) {
            const std::string note = fmt::format("(no answer from {})", job_status_.hosts()[rank.host]);
            request.ranks.push_back({.target = {global_rank}, .threads = {{note}}});
        }
    }
    const auto host_of = [this](int rank) { return job_status_.hosts()[job_status_.ranks().at(rank).host]; };
    request.done(merged_stacks(request.ranks, host_of));
}

void JobService::accept() {
    Fd socket = accept_owner(listener_);
    if (!socket) return;
    const int client = ++last_number_;
    const FrameChannel::Handlers handlers{[this, client](std::string_view frame) { serve(client, frame); },
                                          [this, client] { disconnect(client); }};
    clients_[client].channel = std::make_shared<FrameChannel>(loop_, std::move(socket), Fd(), handlers);
}

void JobService::serve(int number, std::string_view frame) {
    Message message;
    try {
        message = decode(frame);
    } catch (const Error&) { // another version of `yasmin` must not end the job
        return disconnect(number);
    }
    Client& client = clients_[number];
    if (client.gdb_rank) return send_to_host_of(*client.gdb_rank, message);
    if (const auto* attach = std::get_if<AttachTerminal>(&message); attach && terminals_) {
        client.gdb_rank = attach->global_rank;
        terminals_->attach(attach->global_rank, std::move(client.channel));
    } else if (std::holds_alternative<AskStacks>(message)) {
        gather_stacks([this, number](const std::string& text) {
            if (clients_.contains(number)) clients_[number].channel->send(encode(Text{0, text}));
        });
    }
}

void JobService::disconnect(int client) {
    const std::optional<int> gdb_rank = clients_[client].gdb_rank;
    clients_.erase(client);
    if (!gdb_rank) return;
    send_to_host_of(*gdb_rank, HangUp{*gdb_rank});
    terminals_->detach(*gdb_rank);
}

void JobService::send_to_host_of(int global_rank, const Message& message) {
    if (global_rank >= 0 && global_rank < std::ssize(job_status_.ranks()))
        callbacks_.send(job_status_.ranks()[global_rank].host, encode(message));
}

void JobService::print(const protocol::Output& output) {
    const protocol::StreamsSpec& streams = spec_.streams;
    const bool is_covered = terminals_ && terminals_->cover_terminal();
    if (!is_covered) print_kept_output(0);
    if (!is_covered || !(output.stream == protocol::Stream::kOut ? streams.out : streams.err).terminal)
        return callbacks_.print(output);
    terminals_->show({AttachTerminal::kOutput, std::string(output.bytes)});
    kept_bytes_ += kept_.emplace_back(output).get().cost();
    print_kept_output(kMaxOutputKept);
}

void JobService::print_kept_output(std::size_t leave) {
    for (; kept_bytes_ > leave; kept_.pop_front()) {
        kept_bytes_ -= kept_.front().get().cost();
        callbacks_.print(kept_.front().get());
    }
}

void JobService::close_terminals() {
    if (terminals_) terminals_->close();
    print_kept_output(0);
}

void JobService::finish() {
    close_terminals();
    if (reports_ && job_status_.cause() != job::Cause::kLaunch) reports_->finish();
}

} // namespace yasmin::debug
