#include "launcher/tree/branch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <iterator>
#include <utility>

namespace yasmin::tree {

using namespace protocol;

namespace {

/// The output that all children together, and any one of them, may have under way.
constexpr std::int64_t kAllWindows = 8 << 20, kLargestWindow = 1 << 20, kSmallestWindow = 4 << 10;

/// Logins take most of a launch, so every level of the tree should make about as many.
std::size_t subtree_count(std::size_t hosts, std::size_t fanout) {
    if (hosts <= fanout) return hosts;
    std::size_t count = 1;
    while (count < fanout && count * count < hosts) ++count;
    return count;
}

int addressee(const Down& message) {
    return std::visit(
        [](const auto& content) {
            if constexpr (requires { content.host; }) return content.host;
            return kEveryHost;
        },
        message);
}

} // namespace

Branch::Branch(JobConfig config, Connections& connections, Owner& owner)
    : config_(std::move(config)), connections_(connections), owner_(owner) {}

void Branch::add(std::vector<Member> members) {
    for (const Member& member : members) log_.await(member.host);
    open_and_replay(divide(std::move(members), config_.fanout));
}

void Branch::add_directly(std::vector<Member> members) {
    if (!members.empty()) connections_.open(divide(std::move(members), SIZE_MAX));
}

std::vector<Branch::Connections::Request> Branch::divide(std::vector<Member> members, std::size_t fanout) {
    std::vector<Connections::Request> requests;
    std::vector<Member> logins;
    for (Member& member : members) {
        if (member.method == LaunchMethod::kLogin) {
            logins.push_back(std::move(member));
        } else {
            requests.push_back(add_child({std::move(member)}));
        }
    }
    const std::size_t count = subtree_count(logins.size(), fanout);
    const auto boundary = [&](std::size_t part) {
        return std::make_move_iterator(logins.begin() + static_cast<long>(logins.size() * part / count));
    };
    for (std::size_t part = 0; part < count; ++part)
        requests.push_back(add_child({boundary(part), boundary(part + 1)}));
    return requests;
}

/// The requests are for the newest children.
void Branch::open_and_replay(std::vector<Connections::Request> requests) {
    if (requests.empty()) return;
    const int first = requests[0].child;
    connections_.open(std::move(requests));
    for (const auto& [host, message] : log_.entries()) {
        if (host == kEveryHost) {
            for (int child = first; child < std::ssize(children_); ++child) send_to(child, message);
        } else if (const auto child = child_of_host_.find(host); child != child_of_host_.end()) {
            if (child->second >= first) send_to(child->second, message);
        }
    }
}

Branch::Connections::Request Branch::add_child(std::vector<Member> members) {
    const int index = static_cast<int>(children_.size());
    for (const Member& member : members) child_of_host_[member.host] = index;
    Connections::Request request{index, members[0].method, members[0].destination};
    children_.push_back({.host = members[0].host,
                         .remote = request.method != LaunchMethod::kLocal,
                         .is_relay = members.size() > 1,
                         .tentative = request.method == LaunchMethod::kPersistent});
    children_.back().members = std::move(members);
    ++busy_;
    return request;
}

void Branch::send(const Down& message) {
    if (const auto* suspend = std::get_if<Suspend>(&message)) {
        suspended_ = suspend->on;
        suspension_reported_ = !suspend->on;
    }
    if (std::holds_alternative<End>(message)) ended_ = true;

    const int host = addressee(message);
    // Pieces are sent only once every host has been reached.
    if (!std::holds_alternative<Suspend>(message) && !std::holds_alternative<stage::Piece>(message))
        log_.record(host, message);
    if (host == kEveryHost) {
        for (int child = 0; child < std::ssize(children_); ++child) send_to(child, message);
    } else if (const auto child = child_of_host_.find(host); child != child_of_host_.end()) {
        send_to(child->second, message);
    }
    if (std::holds_alternative<Input>(message)) {
        ++input_owed_;
        report_input();
    }
    report_progress();
}

void Branch::send_to(int index, const Down& message) {
    Child& child = children_[index];
    if (child.phase == Phase::kGone) return;
    if (std::holds_alternative<Input>(message)) {
        if (child.input_closed) return;
        child.reads_input = true;
        ++child.input_owed;
    }
    if (std::holds_alternative<Spawn>(message)) set_idle(child, false);
    if (child.phase == Phase::kOpen) {
        if (const auto* suspend = std::get_if<Suspend>(&message)) set_suspending(child, suspend->on);
        connections_.send(index, message);
    } else if (ended_) {
        return drop(index);
    }
    const bool may_be_needed_later = child.phase == Phase::kOpening || child.tentative;
    if (may_be_needed_later && !std::holds_alternative<Suspend>(message)) child.waiting.push_back(message);
}

void Branch::connected(int index) {
    Child& child = children_[index];
    child.phase = Phase::kOpen;
    child.window = std::clamp(kAllWindows / std::ssize(children_), kSmallestWindow, kLargestWindow);
    connections_.send(index, Assign{config_, child.members, child.window});
    if (suspended_) send_to(index, Suspend{});
    for (const Down& message : child.waiting) connections_.send(index, message);
    if (!child.tentative) child.forget_opening();
}

bool Branch::log_in_instead(int index) {
    Child& child = children_[index];
    if (!std::exchange(child.tentative, false) || ended_) return false;
    child.phase = Phase::kOpening;
    set_suspending(child, false);
    connections_.close(index);
    connections_.open({{index, LaunchMethod::kLogin, child.members[0].destination}});
    return true;
}

void Branch::unreachable(int index, std::string reason) {
    if (log_in_instead(index)) return;
    Unreachable report{std::exchange(children_[index].members, {}), std::move(reason)};
    for (const Member& member : report.members) child_of_host_.erase(member.host);
    drop(index);
    owner_.from_below(report);
    for (const Member& member : report.members) {
        if (!child_of_host_.contains(member.host)) log_.settle(member.host);
    }
    report_input();
    report_pieces();
    report_progress();
}

void Branch::receive(int index, const Up& message) {
    Child& child = children_[index];
    child.heartbeat.heard();
    if (std::exchange(child.tentative, false)) child.forget_opening();
    if (const auto* output = std::get_if<Output>(&message)) {
        child.credit_owed += output->cost();
        owner_.from_below(message);
        return_credit(index);
    } else if (const auto* orphans = std::get_if<Unreachable>(&message)) {
        if (!ended_ && !orphans->members.empty()) open_and_replay({add_child(orphans->members)});
    } else if (const auto* taken = std::get_if<InputTaken>(&message)) {
        child.input_closed |= taken->closed;
        child.input_owed -= taken->blocks;
        report_input();
    } else if (const auto* pieces = std::get_if<PiecesTaken>(&message)) {
        child.pieces_taken = pieces->count;
        report_pieces();
    } else if (std::holds_alternative<Suspended>(message)) {
        set_suspending(child, false);
    } else if (std::holds_alternative<Idle>(message)) {
        set_idle(child, true);
    } else if (!std::holds_alternative<Heartbeat>(message)) {
        if (std::holds_alternative<Exits>(message)) set_idle(child, false);
        owner_.from_below(message);
        note_answer(index, message);
    }
    report_progress();
}

void Branch::note_answer(int index, const Up& message) {
    if (const auto* ready = std::get_if<Ready>(&message)) return log_.settle(ready->host);
    const auto* failure = std::get_if<Failure>(&message);
    if (failure) {
        log_.settle(failure->host);
    } else if (const auto* lost = std::get_if<Lost>(&message)) {
        for (const int host : lost->hosts) log_.settle(host);
    } else {
        return;
    }
    Child& child = children_[index];
    if (!config_.keep_going || child.is_relay) return;
    if (failure && !ended_) send_to(index, End{SIGTERM}); // for any ranks that it did start
    child.failed = child.input_closed = true;
    report_input();
    report_pieces();
}

void Branch::closed(int index, std::string reason) {
    if (!log_in_instead(index)) lose(index, std::move(reason));
}

void Branch::lose(int index, std::string reason, bool silent) {
    const bool expected = children_[index].failed || (ended_ && children_[index].idle);
    drop(index);
    if (!expected) {
        Lost lost{.host = children_[index].host, .reason = std::move(reason), .silent = silent};
        for (const auto& [host, child] : child_of_host_) {
            if (child == index) lost.hosts.push_back(host);
        }
        for (const int host : lost.hosts) log_.settle(host);
        owner_.from_below(lost);
    }
    report_input();
    report_pieces();
    report_progress();
}

void Branch::tick() {
    if (suspended_) return;
    const auto known = std::ssize(children_);
    for (int index = 0; index < std::ssize(children_); ++index) {
        if (config_.keep_going && index < known) bypass_slow_relay(index);
        Child& child = children_[index];
        if (child.phase != Phase::kOpen || !child.remote) continue;
        if (child.heartbeat.tick()) {
            lose(index, fmt::format("no answer for {:g} s", kMaxSilentTicks * config_.tick.count() / 1000.0),
                 true);
        } else {
            connections_.send(index, Heartbeat{});
        }
    }
}

/// The hosts behind one that may be down do not wait to find out.
void Branch::bypass_slow_relay(int index) {
    Child& child = children_[index];
    if (child.phase != Phase::kOpening || !std::exchange(child.is_relay, false)) return;
    std::vector<Member> behind(std::make_move_iterator(child.members.begin() + 1),
                               std::make_move_iterator(child.members.end()));
    child.members.resize(1);
    std::erase_if(child.waiting, [&](const Down& message) {
        return addressee(message) != kEveryHost && addressee(message) != child.host;
    });
    child.input_owed =
        static_cast<int>(std::count_if(child.waiting.begin(), child.waiting.end(), [](const Down& message) {
            return std::holds_alternative<Input>(message);
        }));
    child.reads_input = child.input_owed > 0;
    add(std::move(behind));
}

void Branch::pause_output(bool pause) {
    if (std::exchange(paused_, pause) == pause) return;
    for (int child = 0; child < std::ssize(children_); ++child) return_credit(child);
}

void Branch::return_credit(int index) {
    Child& child = children_[index];
    if (paused_ || child.phase != Phase::kOpen || child.credit_owed < child.window / 4) return;
    connections_.send(index, Credit{std::exchange(child.credit_owed, 0)});
}

void Branch::drop(int index) {
    Child& child = children_[index];
    child.phase = Phase::kGone;
    child.input_closed = true;
    set_suspending(child, false);
    set_idle(child, true);
    connections_.close(index);
}

void Branch::set_suspending(Child& child, bool suspending) {
    if (child.suspending != suspending) suspending_ += suspending ? 1 : -1;
    child.suspending = suspending;
}

void Branch::set_idle(Child& child, bool idle) {
    if (child.idle != idle) busy_ += idle ? -1 : 1;
    child.idle = idle;
    if (!idle) idle_reported_ = false;
}

/// The slowest reader sets the pace.
void Branch::report_input() {
    if (input_closed_ || input_owed_ == 0) return;
    int owed = 0;
    input_closed_ = true;
    for (const Child& child : children_) {
        if (!child.reads_input || child.input_closed) continue;
        owed = std::max(owed, child.input_owed);
        input_closed_ = false;
    }
    const int taken = input_owed_ - owed;
    if (taken <= 0) return;
    input_owed_ = owed;
    owner_.from_below(InputTaken{taken, input_closed_});
}

void Branch::report_pieces() {
    if (config_.staged.empty()) return;
    int fewest = INT_MAX;
    for (const Child& child : children_) {
        if (child.phase != Phase::kGone && !child.failed) fewest = std::min(fewest, child.pieces_taken);
    }
    if (fewest <= pieces_taken_) return;
    pieces_taken_ = fewest;
    owner_.from_below(PiecesTaken{fewest});
}

void Branch::report_progress() {
    if (suspending_ == 0 && !std::exchange(suspension_reported_, true)) owner_.from_below(Suspended{});
    if (busy_ == 0 && !std::exchange(idle_reported_, true)) owner_.from_below(Idle{});
}

} // namespace yasmin::tree
