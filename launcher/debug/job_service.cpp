#include "launcher/debug/job_service.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/job_socket.hpp"
#include "launcher/debug/report.hpp"
#include "launcher/output/files.hpp"

namespace yasmin::debug {
namespace {

constexpr Millis kPatience{8000};
constexpr std::size_t kMostBacktraces = 10, kMostOutputKept = 64 << 20;

} // namespace

JobService::JobService(EventLoop& loop, const protocol::JobSpec& spec, const job::Verdict& verdict,
                       Links links)
    : loop_(loop),
      spec_(spec),
      verdict_(verdict),
      links_(std::move(links)),
      listener_(listen_as_job(spec.id)),
      listener_watch_(loop, listener_.get(), [this](bool, bool) { accept(); }) {
    if (!spec.debug.profile_file.empty())
        reports_.emplace(output::expand_pattern(spec.debug.profile_file, {"%r", "%h", spec.id}), links_.say);
    const std::vector<int>& chosen = spec.debug.gdb_ranks;
    if (chosen.empty()) return;
    if (chosen.back() >= spec.plan.size)
        fail("--gdb names rank {}, but the job has {}", chosen.back(), counted(spec.plan.size, "rank"));
    seats_.emplace(loop, spec.id, chosen, links_.end_job);
}

void JobService::receive(int host, std::string_view bytes) {
    Message message = decode(bytes);
    if (auto* found = std::get_if<Snapshots>(&message)) {
        if (found->question == Snapshots::kCrashes) {
            for (const Snapshot& crash : found->ranks) crashes_[crash.target.serial] = crash;
            tell_crashes();
        } else if (questions_.contains(found->question)) {
            Question& question = questions_.at(found->question);
            std::move(found->ranks.begin(), found->ranks.end(), std::back_inserter(question.ranks));
            question.silent_hosts.erase(host);
            if (question.silent_hosts.empty()) conclude(found->question);
        }
    } else if (const auto* report = std::get_if<Report>(&message); report && reports_) {
        reports_->receive(report->bytes);
    } else if (const auto* text = std::get_if<Text>(&message); text && seats_) {
        seats_->show(*text);
    } else if (const auto* hang_up = std::get_if<HangUp>(&message); hang_up && seats_) {
        if (!hang_up->problem.empty())
            return links_.end_job(fmt::format("{}: {}", verdict_.hosts().at(host), hang_up->problem));
        seats_->leave(hang_up->serial);
        if (!seats_->cover_terminal()) print_kept_output(0);
    }
}

void JobService::tell_crashes() {
    std::erase_if(crashes_, [this](const auto& entry) {
        const job::RankRecord& rank = verdict_.ranks().at(entry.first);
        if (!rank.exit) return false;
        const bool is_blamed = rank.exit->wait_status != 0 && !rank.ended_by_yrun;
        if (is_blamed && told_.size() < kMostBacktraces && told_.insert(entry.second.threads).second)
            links_.say(backtrace(entry.second, rank.name()));
        return true;
    });
}

void JobService::gather_stacks(std::function<void(const std::string&)> done) {
    const int number = ++last_number_;
    Question& question = questions_[number];
    question.done = std::move(done);
    for (const job::RankRecord& rank : verdict_.ranks()) {
        if (!rank.exit && !rank.lost && links_.has_started(rank.host))
            question.silent_hosts.insert(rank.host);
    }
    if (question.silent_hosts.empty()) return conclude(number);
    for (const int host : question.silent_hosts) links_.send(host, encode(AskStacks{number}));
    question.patience = Timer(loop_, [this, number] { conclude(number); });
    question.patience.once(kPatience);
}

void JobService::conclude(int number) {
    Question question = std::move(questions_.extract(number).mapped());
    for (int serial = 0; serial < std::ssize(verdict_.ranks()); ++serial) {
        const job::RankRecord& rank = verdict_.ranks()[serial];
        if (rank.exit) {
            question.ranks.push_back({.target = {serial}, .threads = {{"(ended)"}}});
        } else if (!links_.has_started(rank.host)) {
            question.ranks.push_back(
                {.target = {serial}, .threads = {{"(not started: the launch is under way)"}}});
        } else if (rank.lost || question.silent_hosts.contains(rank.host)) {
            const std::string note = fmt::format("(no answer from {})", verdict_.hosts()[rank.host]);
            question.ranks.push_back({.target = {serial}, .threads = {{note}}});
        }
    }
    question.done(merged_stacks(question.ranks));
}

void JobService::accept() {
    Fd line = accept_owner(listener_);
    if (!line) return;
    const int visitor = ++last_number_;
    const FrameChannel::Handlers handlers{[this, visitor](std::string_view frame) { serve(visitor, frame); },
                                          [this, visitor] { see_off(visitor); }};
    visitors_[visitor].line = std::make_shared<FrameChannel>(loop_, std::move(line), Fd(), handlers);
}

void JobService::serve(int number, std::string_view frame) {
    Message message;
    try {
        message = decode(frame);
    } catch (const Error&) { // another version of `yasmin` must not end the job
        return see_off(number);
    }
    Visitor& visitor = visitors_[number];
    if (visitor.seat) return tell_gdb(*visitor.seat, message);
    if (const auto* wish = std::get_if<TakeSeat>(&message); wish && seats_) {
        visitor.seat = wish->serial;
        seats_->take(wish->serial, std::move(visitor.line));
    } else if (std::holds_alternative<AskStacks>(message)) {
        gather_stacks([this, number](const std::string& text) {
            if (visitors_.contains(number)) visitors_[number].line->send(encode(Text{0, text}));
        });
    }
}

void JobService::see_off(int visitor) {
    const std::optional<int> seat = visitors_[visitor].seat;
    visitors_.erase(visitor);
    if (!seat) return;
    tell_gdb(*seat, HangUp{*seat});
    seats_->leave(*seat);
}

void JobService::tell_gdb(int serial, const Message& message) {
    if (serial >= 0 && serial < spec_.plan.size) links_.send(verdict_.ranks()[serial].host, encode(message));
}

void JobService::print(const protocol::Output& output) {
    const protocol::StreamsSpec& streams = spec_.streams;
    const bool is_covered = seats_ && seats_->cover_terminal();
    if (!is_covered) print_kept_output(0);
    if (!is_covered || !(output.stream == protocol::Stream::kOut ? streams.out : streams.err).terminal)
        return links_.print(output);
    seats_->show({TakeSeat::kOutput, std::string(output.bytes)});
    kept_bytes_ += kept_.emplace_back(output).get().cost();
    print_kept_output(kMostOutputKept);
}

void JobService::print_kept_output(std::size_t leave) {
    for (; kept_bytes_ > leave; kept_.pop_front()) {
        kept_bytes_ -= kept_.front().get().cost();
        links_.print(kept_.front().get());
    }
}

void JobService::close_seats() {
    if (seats_) seats_->close();
    print_kept_output(0);
}

void JobService::finish() {
    close_seats();
    if (reports_ && verdict_.cause() != job::Cause::kLaunch) reports_->finish();
}

} // namespace yasmin::debug
