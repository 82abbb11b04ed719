#include "launcher/placement/gpu_sharing.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace yasmin {
namespace {

using Kind = GpuBinding::Kind;
using Places = std::vector<int>;

bool is_near(const Gpu& gpu, const Binding& rank) {
    return gpu.near.empty() || rank.cpus.empty() ||
           std::any_of(rank.cpus.begin(), rank.cpus.end(),
                       [&](int cpu) { return std::binary_search(gpu.near.begin(), gpu.near.end(), cpu); });
}

Places places_where(std::size_t count, auto is_wanted) {
    Places places(count);
    std::iota(places.begin(), places.end(), 0);
    std::erase_if(places, [&](int place) { return !is_wanted(place); });
    return places;
}

/// A GPU is full with `ranks_per_gpu` users.
Places take(std::span<const Gpu> gpus, const Binding& rank, int count, int ranks_per_gpu,
            std::vector<int>& users) {
    Places places = places_where(gpus.size(), [](int) { return true; });
    const auto cost = [&](int place) {
        return std::pair(users[place] / ranks_per_gpu, !is_near(gpus[place], rank));
    };
    std::stable_sort(places.begin(), places.end(), [&](int a, int b) { return cost(a) < cost(b); });
    places.resize(std::min<std::size_t>(count, places.size()));
    std::sort(places.begin(), places.end());
    for (const int place : places) ++users[place];
    return places;
}

std::uint64_t mask_of(std::span<const GpuBinding::Mask> masks, long rank) {
    rank %= std::accumulate(masks.begin(), masks.end(), 0L,
                            [](long sum, const GpuBinding::Mask& mask) { return sum + mask.tasks; });
    auto mask = masks.begin();
    while (rank >= mask->tasks) rank -= mask++->tasks;
    return mask->gpus;
}

/// A GPU that has an id for a name has its place for a number.
Places in_mask(std::span<const Gpu> gpus, std::uint64_t mask) {
    return places_where(gpus.size(), [&](int place) {
        const int number = to_count(gpus[place].name).value_or(place);
        return number < kMaxGpus && (mask >> number & 1);
    });
}

} // namespace

std::vector<Places> share_gpus(const GpuBinding& binding, std::span<const Gpu> gpus,
                               std::span<const Binding> ranks) {
    std::vector<Places> shares;
    std::vector<int> users(gpus.size());
    for (const Binding& rank : ranks) {
        Places places;
        switch (binding.kind) {
            case Kind::kNone: places = places_where(gpus.size(), [](int) { return true; }); break;
            case Kind::kPerTask: places = take(gpus, rank, binding.count, 1, users); break;
            case Kind::kSingle: places = take(gpus, rank, 1, binding.count, users); break;
            case Kind::kClosest:
                places = places_where(gpus.size(), [&](int place) { return is_near(gpus[place], rank); });
                break;
            case Kind::kMasks: places = in_mask(gpus, mask_of(binding.masks, std::ssize(shares))); break;
        }
        shares.push_back(places.empty() ? Places{0} : std::move(places));
    }
    return shares;
}

} // namespace yasmin
