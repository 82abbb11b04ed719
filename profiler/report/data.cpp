// The two JSON files.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <span>

#include "profiler/analysis/formatting.hpp"
#include "profiler/report/report.hpp"

namespace yasmin::profile {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::size_t kMaxPagesListed = 1000;

/// Names from a program need not be UTF-8.
std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json with_cost(Json object, const Cost& cost) {
    object["count"] = std::llround(cost.count);
    object["bytes"] = std::llround(cost.bytes);
    object["seconds"] = std::round(cost.seconds * 1e9) / 1e9;
    return object;
}

/// A long table goes row by row, since a whole one would take ten times the memory.
class Document {
public:
    explicit Document(const Json& head) : text_(text_of(head)) { text_.pop_back(); }

    void open(std::string_view table) {
        text_ += fmt::format("{},\n\"{}\":[", std::exchange(in_table_, true) ? "]" : "", table);
    }
    void add(const Json& row) { add_text(text_of(row)); }
    void add_text(std::string_view row) { text_.append(text_.back() == '[' ? "\n" : ",\n").append(row); }
    std::string finish() && { return std::move(text_ += "]}\n"); }

private:
    std::string text_;
    bool in_table_ = false;
};

/// Sites and segments are numbered in the file, and null if they are not known.
class Numbers {
public:
    explicit Numbers(const Profile& profile) {
        for (const auto& [id, site] : profile.sites) sites_.emplace(id, sites_.size());
        std::vector<std::pair<std::uint32_t, SegmentId>> order;
        order.reserve(profile.segments.size());
        for (const auto& [id, segment] : profile.segments) order.emplace_back(segment.number, id);
        std::sort(order.begin(), order.end());
        for (const auto& [number, id] : order)
            segments_.emplace(id, segments_.size()), segment_order.push_back(id);
    }

    Json site(SiteId id) const { return sites_.contains(id) ? Json(sites_.at(id)) : Json(); }
    Json segment(SegmentId id) const { return segments_.contains(id) ? Json(segments_.at(id)) : Json(); }

    std::vector<SegmentId> segment_order;

private:
    std::map<std::uint64_t, std::size_t> sites_, segments_;
};

void add_findings(Document& data, const Profile& profile, const Analysis& analysis, const Numbers& numbers) {
    data.open("findings");
    for (const Finding& finding : analysis.findings) {
        Json lines = Json::array();
        for (const Line& line : finding.lines) {
            lines.push_back(with_cost({{"site", numbers.site(line.site)},
                                       {"place", format_site(profile, line.site)},
                                       {"activity", names_of(line.activity).key}},
                                      line.cost));
        }
        data.add({{"kind", names_of(finding.kind).key},
                  {"text", finding.text},
                  {"cure", finding.cure},
                  {"lines", lines},
                  {"ranks", finding.ranks},
                  {"seconds", finding.seconds},
                  {"share", finding.share}});
    }
}

void add_members(Document& data, const Profile& profile, const Numbers& numbers) {
    data.open("hosts");
    for (const auto& [number, host] : profile.hosts) {
        data.add({{"host", number},
                  {"name", host.name},
                  {"outcome", names_of(host.outcome).key},
                  {"crowded", host.crowded},
                  {"page_bytes", std::llround(host.page_bytes)},
                  {"dropped_events", host.dropped_events}});
    }
    data.open("ranks");
    for (const auto& [rank, record] : profile.ranks) {
        Json totals, unfinished;
        for (std::size_t activity = 0; activity < kActivities; ++activity)
            totals[std::string(names_of(static_cast<Activity>(activity)).key)] =
                with_cost({}, record.totals.at(activity));
        if (const auto& wait = record.unfinished_wait)
            unfinished = {{"activity", names_of(wait->activity).key},
                          {"site", numbers.site(wait->site)},
                          {"seconds", wait->seconds}};
        data.add({{"rank", rank},
                  {"host", profile.host_of.at(rank)},
                  {"seconds", record.seconds},
                  {"totals", totals},
                  {"unfinished_wait", unfinished}});
    }
    data.open("sites");
    for (const auto& [id, site] : profile.sites) {
        data.add({{"binary", site.binary},
                  {"function", site.function},
                  {"file", site.file},
                  {"line", site.line},
                  {"text", site.text}});
    }
    data.open("segments");
    for (const SegmentId id : numbers.segment_order) {
        const SegmentRecord& segment = profile.segments.at(id);
        data.add({{"number", segment.number},
                  {"kind", kind_of(segment)},
                  {"heap", segment.is_heap},
                  {"base", segment.base},
                  {"size", segment.size},
                  {"site", numbers.site(segment.site)}});
    }
}

void add_costs(Document& data, const Profile& profile, const Analysis& analysis, const Numbers& numbers) {
    data.open("lines");
    for (const auto& [key, cost] : profile.lines) {
        data.add(with_cost(
            {{"site", numbers.site(key.site)},
             {"activity", names_of(key.activity).key},
             {"rank", key.rank},
             {"segment", key.activity == Activity::collective ? Json() : numbers.segment(key.subject)}},
            cost));
    }
    data.open("traffic");
    for (const auto& [rank_pair, cost] : profile.traffic)
        data.add(with_cost({{"rank", rank_pair.first}, {"home", rank_pair.second}}, cost));
    data.open("locks");
    for (const auto& [key, cost] : profile.locks) {
        data.add(with_cost({{"segment", numbers.segment(key.segment)},
                            {"offset", key.offset},
                            {"site", numbers.site(key.site)}},
                           cost));
    }
    data.open("turn_waits");
    for (const auto& [key, cost] : profile.turn_waits)
        data.add(with_cost({{"segment", numbers.segment(key.first)}, {"rank", key.second}}, cost));
    data.open("pages");
    for (const SharedPage& page :
         std::span(analysis.pages).first(std::min(analysis.pages.size(), kMaxPagesListed))) {
        data.add(with_cost({{"segment", numbers.segment(page.segment)},
                            {"page", page.page},
                            {"ranks", page.ranks()},
                            {"sharing", names_of(page.sharing).key}},
                           page.cost));
    }
    data.open("heat");
    for (const auto& [segment, heat] : profile.heat) {
        Json cells = Json::array();
        for (const auto& [cell, cost] : heat.cells)
            cells.push_back({cell.first << heat.page_shift, cell.second, std::llround(cost.count),
                             std::llround(cost.seconds * 1e6)});
        data.add({{"segment", numbers.segment(segment)},
                  {"pages_per_cell", std::uint64_t{1} << heat.page_shift},
                  {"slot_seconds", heat.slot_seconds()},
                  {"cells", std::move(cells)}});
    }
}

} // namespace

std::string make_data(const Profile& profile, const Analysis& analysis) {
    Document data({{"format", "yasmin-profile"},
                   {"version", kFormatVersion},
                   {"command", profile.command},
                   {"outcome", names_of(outcome_of(profile)).key},
                   {"size", profile.size()},
                   {"seconds", profile.seconds()},
                   {"page_size", profile.page_size},
                   {"ranks_per_traffic_entry", profile.ranks_per_traffic_entry()},
                   {"notes", analysis.notes}});
    const Numbers numbers(profile);
    add_findings(data, profile, analysis, numbers);
    add_members(data, profile, numbers);
    add_costs(data, profile, analysis, numbers);
    return std::move(data).finish();
}

std::string make_trace(const Profile& profile) {
    Document trace(
        {{"displayTimeUnit", "ms"},
         {"otherData", {{"command", profile.command}, {"shortest_slice_seconds", profile.shortest_slice}}}});
    trace.open("traceEvents");
    const auto name = [&](const char* what, Host host, std::size_t track, const std::string& text) {
        trace.add(
            {{"ph", "M"}, {"name", what}, {"pid", host + 1}, {"tid", track}, {"args", {{"name", text}}}});
    };
    for (const auto& [number, host] : profile.hosts) name("process_name", number, 0, host.name);

    // Slices on one track must not overlap, as a fault within a call or the waits of two threads would.
    std::vector<Slice> slices = profile.trace;
    std::sort(slices.begin(), slices.end(), [](const Slice& one, const Slice& other) {
        return std::pair(one.rank, one.start) < std::pair(other.rank, other.start);
    });
    const std::size_t hosts = profile.host_count();
    std::map<Rank, std::vector<double>> track_ends;
    std::map<std::pair<SiteId, Activity>, std::string> labels;
    for (const Slice& slice : slices) {
        std::vector<double>& ends = track_ends[slice.rank];
        const double start = std::max(slice.start, 0.0);
        const std::size_t lane =
            std::find_if(ends.begin(), ends.end(), [&](double end) { return end < start; }) - ends.begin();
        const Host host = profile.host_of.at(slice.rank);
        const std::size_t track = hosts + 1 + lane * profile.size() + slice.rank;
        if (lane == ends.size()) {
            ends.emplace_back();
            name("thread_name", host, track, fmt::format("rank {}{}", slice.rank, lane > 0 ? ", more" : ""));
        }
        ends[lane] = start + slice.seconds;
        std::string& label = labels[{slice.site, slice.activity}];
        if (label.empty())
            label = text_of(
                fmt::format("{} at {}", names_of(slice.activity).key, format_site(profile, slice.site)));
        trace.add_text(fmt::format(
            R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})", label,
            names_of(slice.activity).key, host + 1, track, start * 1e6, slice.seconds * 1e6));
    }
    return std::move(trace).finish();
}

} // namespace yasmin::profile
