// All that is known of a job, or of one host's part in it. Every table is bounded.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/profile/activity.hpp"

namespace yasmin::profile {

using Rank = std::uint32_t;
using Host = std::uint32_t;
using SegmentId = std::uint64_t;
/// The same on every host. 0 stands for a place that is not known.
using SiteId = std::uint64_t;

/// Figures that come from samples are not whole.
struct Cost {
    double count = 0, bytes = 0, seconds = 0;

    Cost& operator+=(const Cost& more) {
        count += more.count, bytes += more.bytes, seconds += more.seconds;
        return *this;
    }
    void fields(auto& visit) { visit(count, bytes, seconds); }
};

/// A place in the program. Without debug information it has no file, and without symbols no function.
struct Site {
    std::string binary, function, file;
    int line = 0;
    std::string text; ///< Of that line, if the host can read the file.

    void fields(auto& visit) { visit(binary, function, file, line, text); }
};

enum class Outcome : std::uint8_t { running, finished, ended_early };

struct HostRecord {
    std::string name;
    Outcome outcome = Outcome::running;
    bool crowded = false;  ///< It has more ranks than processors.
    double page_bytes = 0; ///< Pages, and changes to pages, that it has received.
    std::uint64_t dropped_events = 0;

    void fields(auto& visit) { visit(name, outcome, crowded, page_bytes, dropped_events); }
};

/// One wait or transfer.
struct Slice {
    Rank rank = 0;
    Activity activity{};
    SiteId site = 0;
    double start = 0, seconds = 0;

    void fields(auto& visit) { visit(rank, activity, site, start, seconds); }
};

struct RankRecord {
    double seconds = 0;
    std::vector<Cost> totals = std::vector<Cost>(kActivities);
    std::optional<Slice> unfinished_wait;

    const Cost& total(Activity activity) const { return totals.at(static_cast<std::size_t>(activity)); }
    Cost& total(Activity activity) { return totals.at(static_cast<std::size_t>(activity)); }
    void fields(auto& visit) { visit(seconds, totals, unfinished_wait); }
};

struct SegmentRecord {
    std::uint32_t number = 0; ///< From 1, in the order of creation.
    int kind = 0;
    bool is_heap = false;
    std::uint64_t base = 0, size = 0;
    SiteId site = 0;

    void fields(auto& visit) { visit(number, kind, is_heap, base, size, site); }
};

struct LineKey {
    SiteId site = 0;
    Activity activity{};
    std::uint64_t subject = 0; ///< The segment, or a collective call's group.
    Rank rank = 0;

    auto operator<=>(const LineKey&) const = default;
    void fields(auto& visit) { visit(site, activity, subject, rank); }
};

struct LockKey {
    SegmentId segment = 0;
    std::uint64_t offset = 0;
    SiteId site = 0;

    auto operator<=>(const LockKey&) const = default;
    void fields(auto& visit) { visit(segment, offset, site); }
};

/// From the rank that uses memory to the one that is its home. In a large job each stands for a run of ranks.
using RankPair = std::pair<Rank, Rank>;

/// One rank's faults in one home's part of a segment.
struct UseKey {
    SegmentId segment = 0;
    Rank home = 0, rank = 0;

    auto operator<=>(const UseKey&) const = default;
    void fields(auto& visit) { visit(segment, home, rank); }
};

struct Use {
    Cost cost;
    std::uint64_t first_page = UINT64_MAX, last_page = 0;

    void fields(auto& visit) { visit(cost, first_page, last_page); }
};

struct PageKey {
    SegmentId segment = 0;
    std::uint64_t page = 0;
    Host host = 0;

    auto operator<=>(const PageKey&) const = default;
    void fields(auto& visit) { visit(segment, page, host); }
};

/// An access that faulted.
struct FaultSample {
    std::uint32_t offset = 0; ///< In the page.
    bool writes = false;
    SiteId site = 0;

    void fields(auto& visit) { visit(offset, writes, site); }
};

/// One host's faults on one page.
struct PageUse {
    static constexpr std::size_t kMaxSamples = 32;

    Cost cost;
    std::vector<Rank> ranks;          ///< Ascending.
    std::vector<FaultSample> samples; ///< A reservoir sample.
    std::string changed;              ///< The bits of every PageChange; empty if none was seen.

    void fields(auto& visit) { visit(cost, ranks, samples, changed); }
};

/// A segment's faults by page and time. Its cells grow as needed.
struct HeatMap {
    static constexpr double kShortestSlot = 0.25e-3;
    static constexpr std::uint64_t kMaxSlots = 128;

    void add(std::uint64_t page, double time, const Cost& cost);
    void coarsen(int wanted_page_shift, int wanted_slot_shift);
    double slot_seconds() const {
        return kShortestSlot * static_cast<double>(std::uint64_t{1} << slot_shift);
    }

    int page_shift = 0, slot_shift = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, Cost> cells; ///< By page and slot, both shifted.
    Cost cost;

    void fields(auto& visit) { visit(page_shift, slot_shift, cells, cost); }
};

struct Profile {
    static constexpr std::size_t kMaxTrafficSide = 256;

    /// Adds another host's record.
    void merge(Profile other);
    /// Drops the cheapest entries of any table that has more than `share` of its usual limit.
    void trim(double share = 1);

    std::size_t size() const { return host_of.size(); }
    std::size_t host_count() const;
    Rank ranks_per_traffic_entry() const { return (size() + kMaxTrafficSide - 1) / kMaxTrafficSide; }
    RankPair rank_pair(Rank user, Rank home) const;
    /// The longest of the ranks' times.
    double seconds() const;

    std::string command, reason; ///< `reason` tells why the job ended early, if that is known.
    std::vector<Host> host_of;   ///< By rank.
    std::uint64_t page_size = 0;
    std::map<Host, HostRecord> hosts; ///< Those that have reported, and their ranks.
    std::map<Rank, RankRecord> ranks;
    std::map<SiteId, Site> sites;
    std::map<SegmentId, SegmentRecord> segments;
    std::map<LineKey, Cost> lines;
    std::map<LockKey, Cost> locks;
    std::map<RankPair, Cost> traffic;
    std::map<std::pair<SegmentId, Rank>, Cost> turn_waits;
    std::map<UseKey, Use> uses;
    std::map<PageKey, PageUse> pages;
    std::map<SegmentId, HeatMap> heat;
    std::vector<Slice> trace;
    double shortest_slice = 0; ///< The trace has none that are shorter.

    void fields(auto& visit) {
        visit(command, reason, host_of, page_size, hosts, ranks, sites, segments, lines, locks, traffic,
              turn_waits, uses, pages, heat, trace, shortest_slice);
    }
};

std::string encode(const Profile& profile);
Profile decode(std::string_view bytes);

} // namespace yasmin::profile
