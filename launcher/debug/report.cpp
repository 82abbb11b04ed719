#include "launcher/debug/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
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

/// Recursion becomes one line, and a program's names cannot steer the terminal.
Stack sanitized(const Stack& stack) {
    Stack lines;
    for (auto frame = stack.begin(); frame != stack.end();) {
        const auto next =
            std::find_if(frame, stack.end(), [&](const auto& other) { return other != *frame; });
        lines.push_back(next - frame > 1 ? *frame + " (repeatedly)" : *frame);
        frame = next;
    }
    for (std::string& line : lines)
        std::replace_if(
            line.begin(), line.end(), [](unsigned char byte) { return byte < ' '; }, '?');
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

std::string awaited_locks(const std::vector<Snapshot>& ranks) {
    constexpr int kShared = -1;
    std::map<std::tuple<int, std::uint64_t, int>, Ranks> waiters;
    std::map<std::pair<int, std::uint64_t>, Ranks> holders;
    for (const Snapshot& rank : ranks) {
        const Target& target = rank.target;
        for (const std::uint64_t lock : rank.held) holders[{target.world, lock}].insert(target.global_rank);
        for (const std::uint64_t lock : rank.awaited) {
            const int owner = lock & DebugState::kPrivate ? target.global_rank : kShared;
            waiters[{target.world, lock & ~DebugState::kPrivate, owner}].insert(target.global_rank);
        }
    }
    std::string out;
    for (const auto& [place, waiting] : waiters) {
        const auto& [world, lock, owner] = place;
        const Ranks holding = owner == kShared ? holders[{world, lock}] : Ranks{owner};
        out +=
            fmt::format("{} {} for the lock at {:#x}", named(waiting), verb(waiting, "waits", "wait"), lock);
        if (!holding.empty())
            out += fmt::format(", which {} {}", named(holding), verb(holding, "holds", "hold"));
        out += '\n';
    }
    return out;
}

} // namespace

std::string backtrace(const Snapshot& crash, const std::string& rank) {
    const Target& target = crash.target;
    const bool has_address =
        (target.signal == SIGSEGV || target.signal == SIGBUS) && target.code > 0 && target.code != SI_KERNEL;
    std::string out = fmt::format("backtrace of rank {} ({}, {}{}):", rank, sanitized({crash.program})[0],
                                  signal_name(target.signal),
                                  has_address ? fmt::format(" at address {:#x}", target.address) : "");
    const Stack lines = crash.threads.empty() ? Stack() : sanitized(crash.threads[0]);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) out += "\n    " + *line;
    return out;
}

std::string merged_stacks(const std::vector<Snapshot>& ranks) {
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
    return out + awaited_members(ranks) + awaited_locks(ranks);
}

} // namespace yasmin::debug
