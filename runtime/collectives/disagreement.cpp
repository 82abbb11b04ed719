#include "runtime/collectives/disagreement.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "runtime/collectives/group.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kMostCallsShown = 3, kMostArgumentsShown = 4, kLongestRankList = 40;

/// The ranks that made one call with the same arguments.
struct Callers {
    CallText call;
    std::vector<int> ranks;
};

std::string name_ranks(std::vector<int> ranks) {
    std::sort(ranks.begin(), ranks.end());
    std::string list = as_ranges(ranks);
    if (list.size() > kLongestRankList) list = list.substr(0, list.rfind(',', kLongestRankList)) + ",...";
    return (ranks.size() == 1 ? "rank " : "ranks ") + list;
}

/// Where others made the same call, only the arguments that differ are shown.
std::string name_call(const CallText& call, std::span<const Callers> all) {
    if (!call.complaint.empty()) return fmt::format("{} with a bad argument ({})", call.name, call.complaint);
    Arguments differing;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const bool differs = std::any_of(all.begin(), all.end(), [&](const Callers& other) {
            const Arguments& theirs = other.call.arguments;
            return other.call.name == call.name && (i >= theirs.size() || theirs[i] != call.arguments[i]);
        });
        if (differs) differing.push_back(call.arguments[i]);
    }
    return with_arguments(call.name, differing.empty() ? call.arguments : differing);
}

/// Collective. Only the texts that will be shown travel, so the cost is a word for each member.
std::vector<Callers> gather_callers(Group& group, const CallText& own) {
    const std::string encoded = wire::encode(own);
    const std::vector<std::size_t> hashes = group.gather_values(
        std::hash<std::string>()(encoded), Signature::exactly(Signature::Call::explain).bits);
    std::vector<std::size_t> known;
    std::vector<Callers> all;
    for (int member = 0; member < group.size(); ++member) {
        const std::size_t index = std::find(known.begin(), known.end(), hashes[member]) - known.begin();
        if (index == kMostCallsShown) continue;
        if (index == known.size()) {
            known.push_back(hashes[member]);
            all.push_back({wire::decode<CallText>(group.broadcast_text(encoded, member))});
        }
        all[index].ranks.push_back(group.job_ranks()[member]);
    }
    return all;
}

} // namespace

std::string with_arguments(const std::string& name, Arguments shown) {
    if (shown.size() > kMostArgumentsShown) {
        shown.resize(kMostArgumentsShown);
        shown.emplace_back("...");
    }
    return shown.empty() ? name : fmt::format("{}({})", name, joined(shown, ", "));
}

std::string explain_mismatch(Group& group, const CallText& own) {
    std::vector<Callers> all;
    try {
        all = gather_callers(group, own);
    } catch (const Disagreement&) { // another thread uses the group too
        all = {{own, {group.job_ranks()[group.rank()]}}};
    }
    std::vector<std::string> clauses;
    std::size_t others = group.size();
    for (const Callers& callers : all) {
        clauses.push_back(
            fmt::format("{} called {}", name_ranks(callers.ranks), name_call(callers.call, all)));
        others -= callers.ranks.size();
    }
    if (others > 0) clauses.push_back(counted(others, "more rank") + " called something else");
    const bool same_name = std::all_of(all.begin(), all.end(), [&](const Callers& callers) {
        return callers.call.name == all[0].call.name;
    });
    return fmt::format(
        "mismatched collective calls{}: {}{}; every member of the group must {}",
        group.id() == kWorldId ? "" : " in the group of " + name_ranks(group.job_ranks()),
        joined(clauses, ", "), clauses.size() == 1 ? ", but not all with the same arguments or objects" : "",
        same_name ? "pass the same arguments" : "make the same collective calls in the same order");
}

} // namespace yasmin::runtime
