#include "runtime/transport/ofi/windows.hpp"

#include "runtime/support/machine.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kPinnedUnit = 2 << 20;

} // namespace

const Window* WindowMap::find(Place place, std::size_t size) const {
    const auto after = windows_.upper_bound(place);
    if (after == windows_.begin()) return nullptr;
    const Window& window = std::prev(after)->second;
    const bool holds = window.start.segment == place.segment && size <= window.size &&
                       place.offset - window.start.offset <= window.size - size;
    return holds ? &window : nullptr;
}

void WindowMap::forget(Id segment) {
    windows_.erase(windows_.lower_bound({segment}), windows_.upper_bound({segment, UINT64_MAX}));
}

Window OwnWindows::grant(Place place, std::size_t size) {
    if (const Window* known = granted_.find(place, size)) return *known;
    const auto found = exposed_.find(place.segment);
    if (found == exposed_.end() || size > found->second.size() || place.offset > found->second.size() - size)
        return {place, size};

    // A wide window saves questions, but cannot be pinned if it takes in a page of another host.
    const std::span<std::byte> memory = found->second;
    const bool pins = fabric_.provider().registration & FI_MR_ALLOCATED;
    Window refused;
    for (const std::size_t unit : {pins ? kPinnedUnit : memory.size(), page_size()}) {
        const std::size_t start = place.offset / unit * unit;
        const std::size_t length = std::min(round_up(place.offset + size, unit), memory.size()) - start;
        refused = {{place.segment, start}, length};
        Fabric::Region region = fabric_.open(memory.subspan(start, length));
        if (!region.handle) continue;
        const Window window{refused.start, length, region.address, region.key, true};
        regions_.emplace(place.segment, std::move(region));
        return granted_.add(window);
    }
    return refused;
}

void OwnWindows::withdraw(Id segment) {
    granted_.forget(segment);
    regions_.erase(segment);
}

} // namespace yasmin::runtime::transport::ofi
