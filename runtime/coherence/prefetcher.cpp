#include "runtime/coherence/prefetcher.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::int64_t kLongestStride = 256;
constexpr std::int64_t kWidestRepeat = 64;
constexpr int kMostRepeats =
    32; // a repeat hides whether the pages are still used, so it is then learnt afresh

} // namespace

std::int64_t Prefetcher::Walk::steps_to(std::int64_t page) const {
    if (stride == 0 || (page - last) % stride != 0) return 0;
    const std::int64_t steps = (page - last) / stride;
    return steps >= 1 && steps <= window ? steps : 0;
}

Prefetcher::Walk& Prefetcher::walk_for(Miss miss) {
    const auto page = static_cast<std::int64_t>(miss.page);
    const Access need = miss.need;
    Walk *nearest = nullptr, *oldest = walks_.data();
    for (Walk& walk : walks_) {
        if (walk.used < oldest->used) oldest = &walk;
        if (walk.need != need) continue;
        if (walk.window > 1 && walk.first == page) {
            if (++walk.repeats > kMostRepeats) return walk = {.need = need, .first = page};
            walk.window = std::min({(walk.last - page) / walk.stride + walk.window, kWidestRepeat, widest_});
            return walk;
        }
        if (const std::int64_t steps = walk.steps_to(page)) {
            // A page that was fetched ahead and is gone again is wanted elsewhere, and so may be the next.
            if (steps < walk.window && !miss.was_on_its_way) return walk = {.need = need, .first = page};
            walk.window = std::min(2 * walk.window, widest_);
            return walk;
        }
        const std::int64_t distance = std::abs(page - walk.last);
        if (walk.window > 1 || distance > kLongestStride) continue;
        if (!nearest || distance < std::abs(page - nearest->last)) nearest = &walk;
    }
    if (!nearest) return *oldest = {.need = need, .first = page};
    // Two neighbouring pages make a walk; any other stride must be seen twice.
    nearest->first = nearest->last;
    nearest->stride = page - nearest->last;
    if (nearest->stride == 1) nearest->window = std::min<std::int64_t>(2, widest_);
    return *nearest;
}

void Prefetcher::note(Miss miss, Run bounds, FunctionRef<void(Run)> fetch) {
    const std::uint64_t page = miss.page;
    Walk& walk = walk_for(miss);
    walk.last = page;
    walk.used = ++faults_;
    if (walk.window == 1) return;
    const std::uint64_t room = walk.stride > 0 ? bounds.end() - 1 - page : page - bounds.first;
    const std::uint64_t steps = std::min<std::uint64_t>(walk.window - 1, room / std::abs(walk.stride));
    if (std::abs(walk.stride) > 1) {
        for (std::uint64_t step = 1; step <= steps; ++step) fetch({page + step * walk.stride});
    } else if (steps > 0) {
        fetch({walk.stride > 0 ? page + 1 : page - steps, steps});
    }
}

} // namespace yasmin::runtime
