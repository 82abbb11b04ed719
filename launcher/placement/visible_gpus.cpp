#include "launcher/placement/visible_gpus.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace yasmin {
namespace {

/// That of the GPUs on the bus, or else of the first variable that lists any.
Gpu::Vendor vendor_of(const std::vector<Gpu>& found) {
    if (!found.empty()) return found[0].vendor;
    for (int vendor = 0; vendor < std::ssize(kGpuVariables); ++vendor) {
        if (!variable(kGpuVariables[vendor]).empty()) return static_cast<Gpu::Vendor>(vendor);
    }
    return Gpu::Vendor::kNvidia;
}

/// `places` are on the bus. Unless there is one for each name, the names are the places.
std::vector<Gpu> listed(const std::vector<Gpu>& found, std::string_view list, std::string_view places) {
    const std::vector<std::string_view> names = split(list, ", "), numbers = split(places, ",");
    std::vector<Gpu> gpus;
    for (std::size_t i = 0; i < names.size() && !names[i].starts_with('-') && names[i] != "NoDevFiles"; ++i) {
        const std::optional<int> place = to_count(numbers.size() == names.size() ? numbers[i] : names[i]);
        const bool known = place && *place < std::ssize(found);
        gpus.push_back(
            {vendor_of(found), std::string(names[i]), known ? found[*place].near : std::vector<int>()});
    }
    return gpus;
}

} // namespace

std::vector<Gpu> visible_gpus(std::vector<Gpu> found, const Placement& placement) {
    const std::string_view own = variable(kGpuVariables[static_cast<int>(vendor_of(found))]);
    if (placement.visible_gpus.empty() && own.empty()) return found;
    // Where Slurm hides the other devices, it numbers a job's from 0 and lists their places on the bus here.
    std::vector<Gpu> of_host = listed(found, own, variable("SLURM_STEP_GPUS"));
    if (placement.visible_gpus.empty()) return of_host;

    std::vector<Gpu> chosen;
    for (Gpu& gpu : listed(found, placement.visible_gpus, {})) {
        if (!placement.only_granted_gpus || own.empty()) {
            chosen.push_back(std::move(gpu));
            continue;
        }
        std::copy_if(of_host.begin(), of_host.end(), std::back_inserter(chosen),
                     [&](const Gpu& granted) { return granted.name == gpu.name; });
    }
    return chosen;
}

} // namespace yasmin
