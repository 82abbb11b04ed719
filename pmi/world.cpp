#include "pmi/world.hpp"

#include <fmt/core.h>

#include <charconv>
#include <span>
#include <unordered_map>

namespace yasmin::pmi {
namespace {

constexpr std::size_t kLongestMapping = 960;

/// The length of the shortest prefix whose repeats give the whole.
std::size_t period_of(const std::vector<int>& items) {
    std::vector<std::size_t> border(items.size());
    for (std::size_t i = 1; i < items.size(); ++i) {
        std::size_t length = border[i - 1];
        while (length > 0 && items[i] != items[length]) length = border[length - 1];
        border[i] = length + (items[i] == items[length]);
    }
    return items.size() - border.back();
}

std::optional<std::string> as_blocks(std::span<const int> nodes) {
    const auto run_at = [&](std::size_t start) {
        std::size_t end = start;
        while (end < nodes.size() && nodes[end] == nodes[start]) ++end;
        return end - start;
    };
    std::string text = "(vector";
    for (std::size_t at = 0; at < nodes.size();) {
        const int first = nodes[at];
        const std::size_t ranks_each = run_at(at);
        int count = 0;
        for (; run_at(at) == ranks_each && nodes[at] == first + count; at += ranks_each) ++count;
        text += fmt::format(",({},{},{})", first, count, ranks_each);
        if (text.size() > kLongestMapping) return std::nullopt;
    }
    return text + ")";
}

} // namespace

// Open MPI 5 keeps a number after "@" exact, and hashes the rest to 16 bits.
std::string world_name(std::string_view job, int world) {
    return fmt::format("yasmin-{}@{}", job, world + 1);
}

std::optional<int> world_named(std::string_view job, std::string_view name) {
    int number = 0;
    std::from_chars(name.begin() + (name.rfind('@') + 1), name.end(), number);
    if (number < 1 || name != world_name(job, number - 1)) return std::nullopt;
    return number - 1;
}

bool exists(RankId rank, const std::deque<WorldMap>& worlds) {
    return rank.world >= 0 && rank.world < std::ssize(worlds) && rank.rank >= kEveryRank &&
           rank.rank < std::ssize(worlds[rank.world].layout.host_of_rank);
}

std::vector<int> nodes_of_ranks(const WorldMap& map) {
    std::unordered_map<int, int> node_of_host;
    for (const auto& host : map.hosts) node_of_host.emplace(host.first, node_of_host.size());
    std::vector<int> nodes;
    nodes.reserve(map.layout.host_of_rank.size());
    for (const int host : map.layout.host_of_rank) nodes.push_back(node_of_host.at(host));
    return nodes;
}

std::optional<std::string> process_mapping(const std::vector<int>& node_of_rank) {
    if (auto whole = as_blocks(node_of_rank)) return whole;
    // Clients repeat a mapping that covers fewer ranks than there are.
    return as_blocks(std::span(node_of_rank).first(period_of(node_of_rank)));
}

} // namespace yasmin::pmi
