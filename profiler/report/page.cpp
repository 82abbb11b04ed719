#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "page_style.hpp"
#include "profiler/report/charts.hpp"
#include "profiler/report/report.hpp"

namespace yasmin::profile {
namespace {

constexpr std::size_t kMaxHeatMaps = 4, kMaxRows = 15;

template <class Item>
std::span<const Item> first_few(const std::vector<Item>& items, std::size_t most = kMaxRows) {
    return std::span(items).first(std::min(items.size(), most));
}

/// The costliest few of a table's keys.
template <class Key>
std::vector<std::pair<Key, Cost>> costliest_of(const std::map<Key, Cost>& table,
                                               std::size_t most = kMaxRows) {
    std::vector<std::pair<Key, Cost>> rows(table.begin(), table.end());
    std::stable_sort(rows.begin(), rows.end(), [](const auto& one, const auto& other) {
        return one.second.seconds > other.second.seconds;
    });
    rows.resize(std::min(rows.size(), most));
    return rows;
}

Markup section(std::string_view id, std::string_view title, std::string_view lead, const Markup& body) {
    return html(R"(<section id="{}"><h2>{}</h2><p class="lead">{}</p>{}</section>)"
                "\n",
                id, title, lead, body);
}

/// Nothing if it has no rows. Each row ends with the cells of a Cost.
Markup table(std::string_view title, std::initializer_list<std::string_view> heads, const Markup& rows) {
    if (rows.source.empty()) return {};
    Markup head;
    for (const std::string_view name : heads) head += html("<th>{}</th>", name);
    return html(
        R"(<h3>{}</h3><div class="card wide"><table><tr>{}<th class="n">Count</th><th class="n">Bytes</th>)"
        R"(<th class="n">Waiting</th></tr>{}</table></div>)",
        title, head, rows);
}

Markup row(const Markup& cells, const Cost& cost) {
    return html(R"(<tr>{}<td class="n">{}</td><td class="n">{}</td><td class="n">{}</td></tr>)", cells,
                format_count(cost.count), cost.bytes > 0 ? format_bytes(cost.bytes) : "",
                cost.seconds > 0 ? format_time(cost.seconds) : "");
}

class Page {
public:
    Page(const Profile& profile, const Analysis& analysis) : profile_(profile), analysis_(analysis) {}

    Markup whole() const {
        return html(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Profile of {}</title><style>{}</style></head>
<body><main>{}{}{}{}{}{}<footer>Yasmin {}. Figures by line are estimated from samples; those by rank are exact.</footer></main></body></html>
)",
                    profile_.command, Markup{std::string(kPageStyle)}, header(), findings(), traffic(),
                    pages(), ranks(), details(), YASMIN_VERSION);
    }

private:
    Markup header() const {
        Markup notes;
        for (const std::string& note : analysis_.notes) notes += html(R"(<p class="note">{}</p>)", note);
        const Names outcome = names_of(outcome_of(profile_));
        return html(
            R"(<header><p class="kicker">Yasmin profile</p><h1>{}</h1><p class="facts">{} on {} · {} · )"
            R"(<span class="{}">{}</span></p>{}{}</header>)"
            "\n",
            profile_.command, counted(profile_.size(), "rank"), counted(profile_.host_count(), "host"),
            format_time(profile_.seconds()), outcome.key, outcome.label, draw_overview(Breakdown(profile_)),
            notes);
    }

    Markup place(SiteId id) const {
        const Site& site = site_of(profile_, id);
        return html(R"(<b title="{}">{}</b>{})", site.file, format_site(profile_, id),
                    site.file.empty() || site.function.empty()
                        ? Markup()
                        : html(" <small>in {}</small>", site.function));
    }

    Markup finding(const Finding& finding) const {
        std::map<SiteId, std::vector<std::string>> costs;
        for (const Line& line : finding.lines)
            costs[line.site].push_back(
                fmt::format("{} in {}", format_time(line.cost.seconds), names_of(line.activity).label));
        Markup lines;
        for (const Line& line : finding.lines) {
            const auto cost = costs.extract(line.site);
            if (!cost) continue;
            const std::string& text = site_of(profile_, line.site).text;
            lines +=
                html(R"(<li><div><span>{}</span><small>{}</small></div>{}</li>)", place(line.site),
                     joined(cost.mapped(), ", "), text.empty() ? Markup() : html("<code>{}</code>", text));
        }
        return html(
            R"(<article class="card finding k{}" data-kind="{}"><div class="top"><h3>{}</h3><p><b>{}</b> of the time of {}</p></div>)"
            R"(<p>{}</p><ul class="lines">{}</ul><p class="cure"><b>Fix.</b> {}</p></article>)",
            category_of(finding.lines[0].activity), names_of(finding.kind).key, names_of(finding.kind).label,
            format_share(finding.share), format_ranks(finding.ranks), finding.text, lines, finding.cure);
    }

    Markup findings() const {
        Markup cards;
        for (const Finding& one : analysis_.findings) cards += finding(one);
        const std::string_view lead =
            !analysis_.findings.empty()
                ? "The costliest comes first. Fix it and profile again, since one cause can hide another."
            : profile_.host_count() == 1
                ? "None among locks and barriers. Memory could not be analysed on one host."
                : "None: no known cause of slowness takes a tenth of its ranks' time.";
        return section("findings", "Findings", lead, cards);
    }

    Markup traffic() const {
        constexpr std::string_view kTitle = "Traffic between ranks";
        if (profile_.traffic.empty())
            return section("traffic", kTitle,
                           "No data crossed between hosts, other than in collective calls.", {});
        return section(
            "traffic", kTitle,
            "Pages, puts, gets and atomics that crossed the network. Lines separate the hosts; a cell within "
            "one "
            "host is for its own pages, first filled or fetched back.",
            html(R"(<div class="pair"><figure class="card"><figcaption>Bytes</figcaption>{}</figure>)"
                 R"(<figure class="card"><figcaption>Waiting</figcaption>{}</figure></div>)",
                 draw_traffic(profile_, &Cost::bytes), draw_traffic(profile_, &Cost::seconds)));
    }

    Markup pages() const {
        std::map<SegmentId, Cost> costs;
        for (const auto& [segment, heat] : profile_.heat) costs[segment] = heat.cost;
        Markup maps;
        for (const auto& [segment, cost] : costliest_of(costs, kMaxHeatMaps)) {
            maps += html(
                R"(<figure class="card"><figcaption>Pages of {} <small>{}, {} of waiting</small></figcaption>{}</figure>)",
                format_segment(profile_, segment), format_count(cost.count, "fault"),
                format_time(cost.seconds), draw_heat(profile_, profile_.heat.at(segment)));
        }
        return section("pages", "Pages over time",
                       costs.empty() ? "There were no page faults."
                                     : "A horizontal band is a page that thrashes, and a slope is a "
                                       "sequential scan. Pages without faults are left out.",
                       maps);
    }

    Markup ranks() const {
        std::map<std::pair<SiteId, Activity>, std::set<Rank>> stuck;
        for (const auto& [rank, record] : profile_.ranks) {
            if (record.unfinished_wait)
                stuck[{record.unfinished_wait->site, record.unfinished_wait->activity}].insert(rank);
        }
        Markup waits;
        for (const auto& [key, who] : stuck) {
            waits += html("<li>Still waiting at the end: {} of {} at {}</li>", names_of(key.second).label,
                          format_ranks(who), place(key.first));
        }
        return section("ranks", "Time of each rank",
                       "Computation is all the time that a rank did not wait in Yasmin or at a fault.",
                       html(R"(<figure class="card">{}{}</figure><ul class="waits">{}</ul>)",
                            draw_ranks(profile_), draw_legend(Breakdown(profile_)), waits));
    }

    Markup line_table() const {
        Markup rows;
        for (const Line& line : first_few(analysis_.lines)) {
            rows +=
                row(html(R"(<td>{}</td><td><code>{}</code></td><td class="what"><i class="c{}"></i>{}</td>)",
                         place(line.site), site_of(profile_, line.site).text, category_of(line.activity),
                         names_of(line.activity).label),
                    line.cost);
        }
        return table("Lines", {"Line", "Source", "What"}, rows);
    }

    Markup segment_table() const {
        std::map<SegmentId, Cost> costs;
        for (const auto& [key, cost] : profile_.lines) {
            if (key.activity <= Activity::atomic && profile_.segments.contains(key.subject))
                costs[key.subject] += cost;
        }
        Markup rows;
        for (const auto& [id, cost] : costliest_of(costs)) {
            const SegmentRecord& segment = profile_.segments.at(id);
            rows +=
                row(html("<td>{}</td><td>{}</td><td>{}</td>", format_segment(profile_, id), kind_of(segment),
                         segment.is_heap ? "grows" : format_bytes(static_cast<double>(segment.size))),
                    cost);
        }
        return table("Segments", {"Segment", "Kind", "Size"}, rows);
    }

    Markup page_table() const {
        Markup rows;
        for (const SharedPage& page : first_few(analysis_.pages, kMaxRows / 2)) {
            rows += row(html("<td>page {} of {}</td><td>{}</td><td>{}</td>", page.page,
                             format_segment(profile_, page.segment), format_ranks(page.ranks()),
                             names_of(page.sharing).label),
                        page.cost);
        }
        return table("Pages", {"Page", "Faults in", "Sharing"}, rows);
    }

    Markup lock_table() const {
        Markup rows;
        for (const auto& [key, cost] : costliest_of(profile_.locks, kMaxRows / 2)) {
            const std::string lock =
                profile_.segments.contains(key.segment)
                    ? fmt::format("byte {} of {}", key.offset, format_segment(profile_, key.segment))
                    : fmt::format("{:#x}", key.offset);
            rows += row(html("<td>{}</td><td>{}</td>", lock, place(key.site)), cost);
        }
        return table("Locks", {"Lock", "Waited for at"}, rows);
    }

    Markup details() const {
        return section(
            "details", "Details",
            "The costliest of each kind, summed over all ranks. The JSON file beside this page has more.",
            html("{}{}{}{}", line_table(), segment_table(), page_table(), lock_table()));
    }

    const Profile& profile_;
    const Analysis& analysis_;
};

} // namespace

std::string make_page(const Profile& profile, const Analysis& analysis) {
    return Page(profile, analysis).whole().source;
}

} // namespace yasmin::profile
