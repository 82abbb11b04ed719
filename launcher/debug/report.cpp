#include "launcher/debug/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/debug_state.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin::debug {
namespace {

using Ranks = std::set<int>;

std::string named(const Ranks& ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + as_ranges(std::vector(ranks.begin(), ranks.end()));
}

const char* verb(const Ranks& ranks, const char* singular, const char* plural) {
    return ranks.size() == 1 ? singular : plural;
}

/// Text from a rank's memory or files must not steer the terminal.
std::string printable(std::string text) {
    for (char& letter : text) {
        if (static_cast<unsigned char>(letter) < ' ') letter = '?';
    }
    return text;
}

/// Recursion becomes one line.
Stack sanitized(const Stack& stack) {
    Stack lines;
    for (auto frame = stack.begin(); frame != stack.end();) {
        const auto next =
            std::find_if(frame, stack.end(), [&](const auto& other) { return other != *frame; });
        lines.push_back(printable(next - frame > 1 ? *frame + " (repeatedly)" : *frame));
        frame = next;
    }
    return lines;
}

struct Node {
    std::string frame;
    Ranks ranks;
    std::vector<Node> children;

    Node& child(const std::string& wanted) {
        const auto found = std::find_if(children.begin(), children.end(),
                                        [&](const Node& node) { return node.frame == wanted; });
        return found != children.end() ? *found : children.emplace_back(Node{wanted});
    }
};

void print_below(Node& parent, std::size_t indent, std::string& out) {
    std::stable_sort(parent.children.begin(), parent.children.end(), [](const Node& a, const Node& b) {
        return std::pair(b.ranks.size(), *a.ranks.begin()) < std::pair(a.ranks.size(), *b.ranks.begin());
    });
    for (Node& node : parent.children) {
        const bool branches = parent.children.size() > 1 || node.ranks != parent.ranks;
        if (branches) out += fmt::format("{:{}}{}:\n", "", indent, named(node.ranks));
        const std::size_t depth = indent + (branches ? 4 : 0);
        out += fmt::format("{:{}}{}\n", "", depth, node.frame);
        print_below(node, depth, out);
    }
}

std::string awaited_members(const std::vector<Snapshot>& ranks) {
    std::map<std::pair<int, std::uint64_t>, std::map<int, std::uint64_t>> steps_by_group;
    std::map<std::tuple<int, std::uint64_t, std::uint64_t, std::string>, Ranks> waiters;
    for (const Snapshot& rank : ranks) {
        for (const auto& [group, steps] : rank.group_steps) {
            steps_by_group[{rank.target.world, group}][rank.target.global_rank] = steps;
            if (steps % 2)
                waiters[{rank.target.world, group, steps, rank.call}].insert(rank.target.global_rank);
        }
    }
    std::string out;
    for (const auto& [place, waiting] : waiters) {
        const auto& [world, group, steps, call] = place;
        Ranks late;
        for (const auto& [member, own_steps] : steps_by_group[{world, group}]) {
            if (own_steps < steps) late.insert(member);
        }
        if (late.empty()) continue;
        out += fmt::format("{} {} in {}, which {} {} not reached\n", named(waiting),
                           verb(waiting, "waits", "wait"), call.empty() ? "a collective call" : call,
                           named(late), verb(late, "has", "have"));
    }
    return out;
}

/// Ends a line about a page or a lock.
std::string which_host_has(const RemoteWaitRecord& wait) {
    return printable(wait.holder.empty() ? fmt::format(", whose home {} has not answered", wait.home)
                                         : fmt::format(", which {} has", wait.holder));
}

/// Ends a line about a lock.
std::string which_ranks_hold(const Ranks& holders, const HostOfRank& host_of) {
    std::map<std::string, Ranks> by_host;
    for (const int rank : holders) by_host[host_of(rank)].insert(rank);
    std::vector<std::string> parts;
    parts.reserve(by_host.size());
    for (const auto& [host, ranks] : by_host) parts.push_back(fmt::format("{} on {}", named(ranks), host));
    return fmt::format(", which {} {}", joined(parts, " and "), verb(holders, "holds", "hold"));
}

struct LockState {
    Ranks holders, queued;
    Ranks waiting_remotely;                   ///< As their servers say.
    const RemoteWaitRecord* remote = nullptr; ///< One that the home has answered, if there is any.
};

std::string awaited_locks(const std::vector<Snapshot>& ranks, const HostOfRank& host_of) {
    constexpr int kShared = -1;
    std::map<std::tuple<int, std::uint64_t, int>, LockState>
        locks; // by world, address and a private one's rank
    for (const Snapshot& rank : ranks) {
        const int world = rank.target.world, self = rank.target.global_rank;
        for (const std::uint64_t address : rank.held) locks[{world, address, kShared}].holders.insert(self);
        for (const std::uint64_t address : rank.awaited) {
            const bool is_private = address & DebugState::kPrivate;
            LockState& lock = locks[{world, address & ~DebugState::kPrivate, is_private ? self : kShared}];
            lock.queued.insert(self);
            if (is_private) lock.holders.insert(self);
        }
        for (const RemoteWaitRecord& wait : rank.remote_waits) {
            if (wait.kind != RemoteWait::Kind::lock) continue;
            LockState& lock = locks[{world, wait.address, kShared}];
            lock.waiting_remotely.insert(self);
            if (!lock.remote || lock.remote->holder.empty()) lock.remote = &wait;
        }
    }
    std::string out;
    for (const auto& [key, lock] : locks) {
        // A server asks for a lock on behalf of its whole host, so the ranks know best which of them wait.
        const Ranks& waiting = lock.queued.empty() ? lock.waiting_remotely : lock.queued;
        if (waiting.empty()) continue;
        out += fmt::format("{} {} for the lock at {:#x}", named(waiting), verb(waiting, "waits", "wait"),
                           std::get<1>(key));
        if (!lock.holders.empty()) {
            out += which_ranks_hold(lock.holders, host_of);
        } else if (lock.remote) {
            out += which_host_has(*lock.remote);
        }
        out += '\n';
    }
    return out;
}

std::string awaited_pages(const std::vector<Snapshot>& ranks) {
    std::map<std::tuple<int, std::uint64_t, RemoteWait::Kind, std::string>, Ranks> waiters;
    for (const Snapshot& rank : ranks) {
        for (const RemoteWaitRecord& wait : rank.remote_waits) {
            if (wait.kind == RemoteWait::Kind::lock) continue;
            waiters[{rank.target.world, wait.address, wait.kind, which_host_has(wait)}].insert(
                rank.target.global_rank);
        }
    }
    std::string out;
    for (const auto& [key, waiting] : waiters) {
        const auto& [world, page, kind, ending] = key;
        out +=
            fmt::format("{} {} to {} the page at {:#x}{}\n", named(waiting), verb(waiting, "waits", "wait"),
                        kind == RemoteWait::Kind::store ? "store to" : "load from", page, ending);
    }
    return out;
}

/// Leaves out those that nobody but their own rank, or their own host, could be expected to end.
std::string foreign_waits(const std::vector<Snapshot>& ranks, const HostOfRank& host_of) {
    std::map<bool, std::pair<Ranks, std::uint64_t>> waiters; // by whether they are private; with one address
    std::set<std::string> hosts;
    for (const Snapshot& rank : ranks) {
        hosts.insert(host_of(rank.target.global_rank));
        for (const ForeignWait& wait : rank.foreign_waits)
            waiters.try_emplace(wait.is_private, Ranks(), wait.address)
                .first->second.first.insert(rank.target.global_rank);
    }
    std::string out;
    for (const auto& [is_private, found] : waiters) {
        if ((is_private ? ranks.size() : hosts.size()) == 1) continue;
        const auto& [waiting, address] = found;
        out += fmt::format(
            "{} {} for a std::mutex, a pthread lock or the like in shared memory, at {:#x}, where no other "
            "{} can wake {}; {}\n",
            named(waiting), verb(waiting, "waits", "wait"), address, is_private ? "rank" : "host",
            verb(waiting, "it", "them"), kUseOwnLocks);
    }
    return out;
}

} // namespace

std::string backtrace(const Snapshot& crash, const std::string& rank) {
    const Target& target = crash.target;
    std::string out = fmt::format(
        "backtrace of rank {} ({}, {}{}):", rank, printable(crash.program), signal_name(target.signal),
        target.has_address() ? fmt::format(" at address {:#x}", target.address) : "");
    const Stack lines = crash.threads.empty() ? Stack() : sanitized(crash.threads[0]);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) out += "\n    " + *line;
    return crash.explanation.empty() ? out : out + '\n' + crash.explanation;
}

std::string merged_stacks(const std::vector<Snapshot>& ranks, const HostOfRank& host_of) {
    Node root;
    for (const Snapshot& rank : ranks) {
        for (const Stack& stack : rank.threads) {
            Node* node = &root;
            for (const std::string& frame : sanitized(stack)) {
                node = &node->child(frame);
                node->ranks.insert(rank.target.global_rank);
            }
        }
    }
    std::string out;
    print_below(root, 0, out);
    return out + awaited_members(ranks) + awaited_locks(ranks, host_of) + awaited_pages(ranks) +
           foreign_waits(ranks, host_of);
}

} // namespace yasmin::debug
