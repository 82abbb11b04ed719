#include "profiler/record/profile.hpp"

#include <algorithm>
#include <utility>

#include "base/wire.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kMaxLines = 32768, kMaxLocks = 4096, kMaxUses = 32768, kMaxPages = 16384;
constexpr std::size_t kMaxHeatMaps = 32, kMaxHeatCells = 4096, kMaxSlices = 8192, kMinOfAny = 128;

/// Transfers that nobody waited for count a little too.
double weight_of(const Cost& cost) { return cost.seconds + cost.count * 50e-9 + cost.bytes * 0.25e-9; }
double weight_of(const auto& entry) { return weight_of(entry.cost); }

/// Leaves some room, so that it is seldom needed.
template <class Key, class Value>
void keep_costliest(std::map<Key, Value>& table, std::size_t limit) {
    if (table.size() <= limit) return;
    std::vector<double> weights;
    weights.reserve(table.size());
    for (const auto& [key, value] : table) weights.push_back(weight_of(value));
    const auto cut = weights.end() - static_cast<std::ptrdiff_t>(limit * 3 / 4);
    std::nth_element(weights.begin(), cut, weights.end());
    auto equals_to_drop = std::count(weights.begin(), cut, *cut);
    std::erase_if(table, [&](const auto& entry) {
        const double weight = weight_of(entry.second);
        return weight < *cut || (weight == *cut && equals_to_drop-- > 0);
    });
}

template <class Key>
void add_all(std::map<Key, Cost>& table, const std::map<Key, Cost>& more) {
    for (const auto& [key, cost] : more) table[key] += cost;
}

} // namespace

void HeatMap::add(std::uint64_t page, double time, const Cost& more) {
    const auto slot = static_cast<std::uint64_t>(std::max(time, 0.0) / kShortestSlot);
    int shift = slot_shift;
    while (slot >> shift >= kMaxSlots) ++shift;
    coarsen(page_shift, shift);
    cells[{page >> page_shift, slot >> slot_shift}] += more;
    cost += more;
}

void HeatMap::coarsen(int wanted_page_shift, int wanted_slot_shift) {
    const int by_pages = std::max(wanted_page_shift - page_shift, 0);
    const int by_slots = std::max(wanted_slot_shift - slot_shift, 0);
    if (by_pages + by_slots == 0) return;
    page_shift += by_pages, slot_shift += by_slots;
    for (const auto& [cell, part] : std::exchange(cells, {}))
        cells[{cell.first >> by_pages, cell.second >> by_slots}] += part;
}

void Profile::merge(Profile other) {
    if (reason.empty()) reason = std::move(other.reason);
    hosts.merge(other.hosts);
    ranks.merge(other.ranks);
    sites.merge(other.sites);
    segments.merge(other.segments);
    lines.merge(other.lines);
    turn_waits.merge(other.turn_waits);
    uses.merge(other.uses);
    pages.merge(other.pages);
    add_all(locks, other.locks);
    add_all(traffic, other.traffic);
    for (auto& [segment, theirs] : other.heat) {
        HeatMap& ours = heat[segment];
        ours.coarsen(theirs.page_shift, theirs.slot_shift);
        theirs.coarsen(ours.page_shift, ours.slot_shift);
        add_all(ours.cells, theirs.cells);
        ours.cost += theirs.cost;
    }
    trace.insert(trace.end(), other.trace.begin(), other.trace.end());
    shortest_slice = std::max(shortest_slice, other.shortest_slice);
}

void Profile::trim(double share) {
    const auto limit = [&](std::size_t usual) {
        return std::max(static_cast<std::size_t>(static_cast<double>(usual) * share), kMinOfAny);
    };
    keep_costliest(lines, limit(kMaxLines));
    keep_costliest(locks, limit(kMaxLocks));
    keep_costliest(turn_waits, limit(kMaxUses));
    keep_costliest(uses, limit(kMaxUses));
    keep_costliest(pages, limit(kMaxPages));
    keep_costliest(heat, kMaxHeatMaps);
    for (auto& [segment, map] : heat) {
        while (map.cells.size() > std::max<std::size_t>(limit(kMaxHeatCells), 8 * HeatMap::kMaxSlots))
            map.coarsen(map.page_shift + 1, map.slot_shift);
    }
    if (trace.size() <= limit(kMaxSlices)) return;
    const auto cut = trace.begin() + static_cast<std::ptrdiff_t>(limit(kMaxSlices) * 3 / 4);
    std::nth_element(trace.begin(), cut, trace.end(),
                     [](const Slice& one, const Slice& other) { return one.seconds > other.seconds; });
    shortest_slice = std::max(shortest_slice, cut->seconds);
    trace.erase(cut, trace.end());
}

std::size_t Profile::host_count() const {
    return host_of.empty() ? 0 : *std::max_element(host_of.begin(), host_of.end()) + 1;
}

RankPair Profile::rank_pair(Rank user, Rank home) const {
    const Rank run = ranks_per_traffic_entry();
    return {user - user % run, home - home % run};
}

double Profile::seconds() const {
    double longest = 0;
    for (const auto& [rank, record] : ranks) longest = std::max(longest, record.seconds);
    return longest;
}

std::string encode(const Profile& profile) { return wire::encode(profile); }
Profile decode(std::string_view bytes) { return wire::decode<Profile>(bytes); }

} // namespace yasmin::profile
