#include "runtime/memory/layout.hpp"

#include <algorithm>

namespace yasmin::runtime {

const Layout::StripedArea& Layout::area_at(std::uint64_t offset) const {
    return *std::find_if(striped_areas.rbegin(), striped_areas.rend(),
                         [&](const StripedArea& area) { return area.start <= offset; });
}

Layout::Extent Layout::extent_at(std::uint64_t offset) const {
    if (is_striped(offset)) {
        const StripedArea& area = area_at(offset);
        const std::uint64_t stripe = (offset - area.start) / kStripe;
        return {area.homes[stripe % area.homes.size()], area.start + (stripe + 1) * kStripe};
    }
    const std::uint64_t within = offset < period ? offset : offset % period;
    const auto next =
        std::upper_bound(parts.begin(), parts.end(), within,
                         [](std::uint64_t byte, const Part& part) { return byte < part.start; });
    const std::uint64_t end = offset - within + (next == parts.end() ? period : next->start);
    return {static_cast<std::size_t>(next - parts.begin()) - 1, std::min(end, size)};
}

std::uint64_t Layout::part_size(std::size_t member) const {
    const std::uint64_t end = member + 1 < parts.size() ? parts[member + 1].start : period;
    return std::min(end, size) - std::min(parts[member].start, size);
}

std::uint64_t Layout::bytes_of_member(std::size_t member) const {
    if (size <= period) return part_size(member);
    const std::uint64_t last = size % period, start = parts[member].start;
    return size / period * part_size(member) + std::min(last - std::min(start, last), part_size(member));
}

std::vector<std::uint32_t> Layout::hosts() const {
    std::vector<std::uint32_t> all(parts.size());
    std::transform(parts.begin(), parts.end(), all.begin(), [](const Part& part) { return part.host; });
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

} // namespace yasmin::runtime
