#include "profiler/report/charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace yasmin::profile {
namespace {

constexpr double kWidth = 960, kMargin = 76, kPlot = kWidth - kMargin - 24;
constexpr std::size_t kMaxBars = 24, kMaxColumns = 256, kMaxMapCells = 64, kMaxHeatRows = 40;
constexpr int kShades = 8;
constexpr double kMinShown = 0.0005;

double to_double(std::size_t number) { return static_cast<double>(number); }

Markup svg(double width, double height, std::string_view label, const Markup& parts) {
    return html(R"(<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="{}">{}</svg>)", width, height,
                label, parts);
}

struct Box {
    double x, y, width, height;
};

Markup rectangle(std::string_view css_class, const Box& box, std::string_view hint = {}) {
    return html(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">{}</rect>)",
                css_class, box.x, box.y, box.width, box.height,
                hint.empty() ? Markup() : html("<title>{}</title>", hint));
}

/// `anchor` is start, middle or end.
Markup label(double x, double y, std::string_view anchor, std::string_view text) {
    return html(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y + 4, anchor, text);
}

Markup rule(double x, double y, double to_x, double to_y) {
    return html(R"(<path class="rule" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x, y, to_x, to_y);
}

/// Round values from 0 up to `most`.
std::vector<double> ticks_to(double most) {
    std::vector<double> ticks{0};
    if (most <= 0) return ticks;
    double step = std::pow(10, std::floor(std::log10(most / 7)));
    step *= most / step <= 7 ? 1 : most / step <= 14 ? 2 : most / step <= 35 ? 5 : 10;
    while (step * to_double(ticks.size()) <= most) ticks.push_back(step * to_double(ticks.size()));
    return ticks;
}

Markup time_axis(double seconds, double height) {
    Markup parts;
    for (const double tick : ticks_to(seconds)) {
        const double x = kMargin + kPlot * tick / seconds;
        parts += rule(x, height, x, height + 5);
        parts += label(x, height + 15, "middle", format_time(tick));
    }
    return parts;
}

/// By the square root, so that small values still show.
std::string shade_of(double value, double most) {
    return fmt::format(
        "s{}", std::clamp(static_cast<int>(std::ceil(kShades * std::sqrt(value / most))), 1, kShades));
}

Markup scale(std::string_view most) {
    Markup shades;
    for (int shade = 1; shade <= kShades; ++shade) shades += html(R"(<i class="s{}"></i>)", shade);
    return html(R"(<p class="scale">0 <span>{}</span> {} in a cell</p>)", shades, most);
}

std::string name_of_run(std::size_t first, std::size_t count, std::size_t size) {
    const std::size_t last = std::min(first + count, size) - 1;
    return last == first ? fmt::format("rank {}", first) : fmt::format("ranks {}-{}", first, last);
}

std::string host_name(const Profile& profile, Rank rank) {
    const auto host = profile.hosts.find(profile.host_of[rank]);
    return host == profile.hosts.end() ? "a host that did not report" : host->second.name;
}

/// `place` gives the box for the stretch between two times.
Markup stacked_bar(const Breakdown& time, const std::string& who, const auto& place) {
    Markup parts;
    double start = 0;
    for (std::size_t category = 0; category < kCategories; ++category) {
        const double seconds = time.seconds[category];
        if (time.share(category) < kMinShown) continue;
        parts += rectangle(fmt::format("c{}", category), place(start, start + seconds),
                           fmt::format("{}: {} {} ({})", who, format_time(seconds), kCategoryNames[category],
                                       format_share(time.share(category))));
        start += seconds;
    }
    return parts;
}

Markup draw_bars(const Profile& profile, double longest) {
    constexpr double kRow = 24;
    Markup parts;
    for (const auto& [rank, record] : profile.ranks) {
        const double y = kRow * rank;
        parts += label(kMargin - 10, y + kRow / 2, "end", fmt::format("rank {}", rank));
        parts += stacked_bar(
            Breakdown(record), fmt::format("rank {} on {}", rank, host_name(profile, rank)),
            [&](double from, double to) {
                return Box{kMargin + kPlot * from / longest, y + 3, kPlot * (to - from) / longest, kRow - 6};
            });
    }
    const double height = kRow * to_double(profile.size());
    return svg(kWidth, height + 26, "Time of each rank", parts += time_axis(longest, height));
}

/// A column that stands for several ranks shows the one with the most work, since the others wait for it.
Markup draw_columns(const Profile& profile, double longest) {
    constexpr double kTop = 10, kHeight = 240;
    const std::size_t run = (profile.size() + kMaxColumns - 1) / kMaxColumns;
    std::map<std::size_t, Rank> shown;
    for (const auto& [rank, record] : profile.ranks) {
        Rank& busiest = shown.try_emplace(rank / run, rank).first->second;
        if (Breakdown(record).seconds[0] > Breakdown(profile.ranks.at(busiest)).seconds[0]) busiest = rank;
    }
    const double per_rank = kPlot / to_double(profile.size());
    const auto y_at = [&](double seconds) { return kTop + kHeight * (1 - seconds / longest); };
    Markup parts;
    for (const auto& [column, rank] : shown) {
        const double x = kMargin + per_rank * to_double(column * run);
        parts += stacked_bar(
            Breakdown(profile.ranks.at(rank)), fmt::format("rank {} on {}", rank, host_name(profile, rank)),
            [&](double from, double to) {
                return Box{x, y_at(to), per_rank * to_double(run) + 0.1, y_at(from) - y_at(to)};
            });
    }
    for (const double tick : ticks_to(longest))
        parts += label(kMargin - 10, y_at(tick), "end", format_time(tick));
    for (std::size_t rank = 0; rank < profile.size(); rank += std::bit_ceil(profile.size() / 8)) {
        const double x = kMargin + per_rank * (to_double(rank) + 0.5);
        parts += rule(x, kTop + kHeight, x, kTop + kHeight + 5);
        parts += label(x, kTop + kHeight + 15, "middle", fmt::format("rank {}", rank));
    }
    return svg(kWidth, kTop + kHeight + 26, "Time of each rank", parts);
}

std::string figures_of(const Cost& cost, std::string_view noun) {
    return fmt::format("{}, {}, {} of waiting", format_count(cost.count, noun), format_bytes(cost.bytes),
                       format_time(cost.seconds));
}

} // namespace

Markup draw_legend(const Breakdown& time) {
    Markup entries;
    for (std::size_t category = 0; category < kCategories; ++category) {
        if (time.share(category) < kMinShown) continue;
        entries += html(R"(<li><i class="c{}"></i><b>{}</b> {}</li>)", category,
                        format_share(time.share(category)), kCategoryNames[category]);
    }
    return html(R"(<ul class="legend">{}</ul>)", entries);
}

Markup draw_overview(const Breakdown& time) {
    Markup bar;
    for (std::size_t category = 0; category < kCategories; ++category)
        bar += html(R"(<i class="c{}" style="flex:{:.1f}"></i>)", category, 1000 * time.share(category));
    return html(R"(<div class="overview">{}</div>{})", bar, draw_legend(time));
}

Markup draw_ranks(const Profile& profile) {
    double longest = 1e-6;
    for (const auto& [rank, record] : profile.ranks) longest = std::max(longest, Breakdown(record).total);
    return profile.size() <= kMaxBars ? draw_bars(profile, longest) : draw_columns(profile, longest);
}

Markup draw_traffic(const Profile& profile, double Cost::*measure) {
    constexpr double kSide = 384, kLeft = 62, kTop = 42;
    constexpr std::size_t kMaxWithFigures = 6, kMaxHostRules = 16;
    const std::size_t size = profile.size(), unit = profile.ranks_per_traffic_entry();
    const std::size_t run = unit * ((size + unit * kMaxMapCells - 1) / (unit * kMaxMapCells));
    const std::size_t count = (size + run - 1) / run;
    const double cell = kSide / to_double(count);
    const auto format_value = measure == &Cost::bytes ? format_bytes : format_time;

    std::map<std::pair<std::size_t, std::size_t>, Cost> cells;
    double most = 0;
    for (const auto& [rank_pair, cost] : profile.traffic)
        most = std::max(most, (cells[{rank_pair.first / run, rank_pair.second / run}] += cost).*measure);

    Markup parts = rectangle("ground", {kLeft, kTop, kSide, kSide});
    for (const auto& [at, cost] : cells) {
        if (cost.*measure <= 0) continue;
        const Box box{kLeft + cell * to_double(at.second), kTop + cell * to_double(at.first), cell, cell};
        const std::string shade = shade_of(cost.*measure, most);
        parts += rectangle(shade, box,
                           fmt::format("{} to the memory of {}: {}", name_of_run(at.first * run, run, size),
                                       name_of_run(at.second * run, run, size), figures_of(cost, "request")));
        if (count <= kMaxWithFigures) {
            parts += html(R"(<g class="{}">{}</g>)", shade >= "s6" ? "on-dark" : "on-light",
                          label(box.x + cell / 2, box.y + cell / 2, "middle", format_value(cost.*measure)));
        }
    }
    std::vector<double> borders;
    for (Rank rank = 1; rank < size; ++rank) {
        if (profile.host_of[rank] != profile.host_of[rank - 1])
            borders.push_back(cell * rank / to_double(run));
    }
    for (const double border : borders.size() <= kMaxHostRules ? borders : std::vector<double>()) {
        parts += rule(kLeft + border, kTop, kLeft + border, kTop + kSide);
        parts += rule(kLeft, kTop + border, kLeft + kSide, kTop + border);
    }
    for (std::size_t index = 0; index < count; index += count <= 12 ? 1 : std::bit_ceil(count / 8)) {
        const double along = cell * (to_double(index) + 0.5);
        parts += label(kLeft + along, kTop - 11, "middle", std::to_string(index * run));
        parts += label(kLeft - 8, kTop + along, "end", std::to_string(index * run));
    }
    parts += label(kLeft + kSide / 2, 9, "middle", "home of the memory");
    parts += html(R"x(<g transform="rotate(-90)">{}</g>)x",
                  label(-kTop - kSide / 2, 10, "middle", "rank that uses it"));
    return svg(kLeft + kSide + 8, kTop + kSide + 2, "Traffic between ranks", parts) +=
           scale(format_value(most));
}

Markup draw_heat(const Profile& profile, const HeatMap& heat) {
    // Only stretches that have faults get a row, since a heap is nearly all gaps.
    std::vector<std::uint64_t> stretches;
    for (const auto& [cell, cost] : heat.cells) {
        if (stretches.empty() || stretches.back() != cell.first) stretches.push_back(cell.first);
    }
    const std::size_t rows = std::min(stretches.size(), kMaxHeatRows);
    const auto first_of = [&](std::size_t row) { return (row * stretches.size() + rows - 1) / rows; };
    const auto first_page = [&](std::size_t row) { return stretches[first_of(row)] << heat.page_shift; };
    const auto last_page = [&](std::size_t row) {
        return ((stretches[first_of(row + 1) - 1] + 1) << heat.page_shift) - 1;
    };

    HeatMap grid{.slot_shift = heat.slot_shift};
    for (const auto& [cell, cost] : heat.cells) {
        const std::size_t index =
            std::lower_bound(stretches.begin(), stretches.end(), cell.first) - stretches.begin();
        grid.cells[{index * rows / stretches.size(), cell.second}] += cost;
    }
    const double seconds = std::max(profile.seconds(), HeatMap::kShortestSlot);
    while (seconds / grid.slot_seconds() > HeatMap::kMaxSlots) grid.coarsen(0, grid.slot_shift + 1);
    double most = 1e-9;
    for (const auto& [cell, cost] : grid.cells) most = std::max(most, cost.seconds);

    constexpr double kTop = 8;
    const double row_height =
        std::clamp(std::floor(200 / to_double(std::max<std::size_t>(rows, 1))), 5.0, 24.0);
    const double height = row_height * to_double(rows), slot = grid.slot_seconds();
    Markup parts = rectangle("ground", {kMargin, kTop, kPlot, height});
    for (const auto& [cell, cost] : grid.cells) {
        const double start = std::min(slot * to_double(cell.second), seconds),
                     end = std::min(start + slot, seconds);
        const std::uint64_t first = first_page(cell.first), last = last_page(cell.first);
        parts += rectangle(shade_of(cost.seconds, most),
                           {kMargin + kPlot * start / seconds, kTop + row_height * to_double(cell.first),
                            kPlot * (end - start) / seconds + 0.1, row_height},
                           fmt::format("{} at {}: {}",
                                       first == last ? fmt::format("page {}", first)
                                                     : fmt::format("pages {}-{}", first, last),
                                       format_time(start), figures_of(cost, "fault")));
    }
    for (std::size_t row = 0; row < rows; row += static_cast<std::size_t>(std::ceil(22 / row_height)))
        parts += label(kMargin - 8, kTop + row_height * (to_double(row) + 0.5), "end",
                       std::to_string(first_page(row)));
    parts += time_axis(seconds, kTop + height);
    return svg(kWidth, kTop + height + 26, "Faults by page and time", parts) +=
           scale(format_time(most) + " of waiting");
}

} // namespace yasmin::profile
