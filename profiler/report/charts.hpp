// The page's pictures, as SVG. A pointer over any part of one shows its figures.
#pragma once

#include "profiler/analysis/formatting.hpp"
#include "profiler/report/markup.hpp"

namespace yasmin::profile {

Markup draw_legend(const Breakdown& time);
/// One bar for the whole job, with the legend.
Markup draw_overview(const Breakdown& time);
/// A bar for each rank or, if there are many, a column.
Markup draw_ranks(const Profile& profile);
/// One of Cost's members, from each rank to each home.
Markup draw_traffic(const Profile& profile, double Cost::*measure);
Markup draw_heat(const Profile& profile, const HeatMap& heat);

} // namespace yasmin::profile
