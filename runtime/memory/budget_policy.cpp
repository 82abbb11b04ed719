#include "runtime/memory/budget_policy.hpp"

#include <algorithm>
#include <cmath>

#include "base/memory_limits.hpp"
#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kMiB = 1 << 20;
/// A page that is touched costs this share more, in the engine's page table and in the kernel's.
constexpr std::size_t kOverheadShare = 64;
/// About as fast as a rank can touch new memory.
constexpr std::size_t kBytesPerMillisecond = 4 * kMiB;
constexpr std::size_t kMostPeers = 16;
constexpr std::size_t kMostOvercommitted = std::size_t{1} << 47; // the address space

} // namespace

std::size_t BudgetPolicy::reserve() const {
    const std::size_t for_buffers = (4 + 2 * local_ranks + 2 * std::min(hosts - 1, kMostPeers)) * kMiB;
    return std::min(for_buffers + std::min(use.limit / 16, 2048 * kMiB), use.limit / 3);
}

std::size_t BudgetPolicy::largest_cache() const {
    const std::size_t memory = memory_setting ? std::min(memory_setting, use.limit) : use.limit;
    return std::max(cache_setting ? cache_setting : memory / 4, kMiB);
}

std::size_t BudgetPolicy::smallest_cache() const {
    return std::min(std::clamp(use.limit / 128, kMiB, 64 * kMiB), largest_cache());
}

/// Home pages leave the cache a useful size. Only private memory pushes it down to the smallest.
std::size_t BudgetPolicy::kept_for_cache() const {
    return hosts > 1 ? fixed_cache + std::min(4 * smallest_cache(), largest_cache()) : 0;
}

/// The kernel does not say which of the shared memory is whose. What is not known to be the cache or foreign
/// is taken for home pages that have been touched.
std::size_t BudgetPolicy::left_for_cache() const {
    const std::size_t touched = excess(use.shared, cache + foreign);
    const std::size_t untouched = overcommits ? 0 : excess(home, touched);
    return excess(use.limit,
                  reserve() + excess(use.used, cache + twins) + untouched + untouched / kOverheadShare);
}

/// Twins count twice, which makes room for their diffs.
std::size_t BudgetPolicy::cache_limit() const {
    return std::min(std::max(excess(left_for_cache(), twins + forecast), fixed_cache + smallest_cache()),
                    largest_cache());
}

std::size_t BudgetPolicy::room() const {
    const std::size_t left = excess(left_for_cache(), kept_for_cache());
    return left - left / (kOverheadShare + 1);
}

bool BudgetPolicy::admits(std::size_t bytes) const {
    if (memory_setting && bytes > excess(memory_setting, home)) return false;
    if (overcommits && bytes > kMostOvercommitted) return false;
    // A program that overcommits is refused only when the memory is really used up.
    return (overcommits ? std::min(bytes, reserve()) : bytes) <= room();
}

std::string BudgetPolicy::explain_refusal(std::size_t bytes) const {
    if (memory_setting && (memory_setting <= use.limit || overcommits) &&
        bytes > excess(memory_setting, home)) {
        return fmt::format(
            "YASMIN_MEMORY is {}, and the host is home to {} already; raise it, or use more hosts",
            in_bytes(memory_setting), in_bytes(home));
    }
    const std::size_t touched = std::min(excess(use.shared, cache + foreign), home);
    return fmt::format("{}, of which home pages have {}, other memory {} and the runtime's reserve {}; {}",
                       describe_memory_limit(use.limit, use.of_cgroup),
                       in_bytes(overcommits ? touched : home),
                       in_bytes(excess(use.used, cache + twins + touched)),
                       in_bytes(reserve() + kept_for_cache()), memory_limit_cure(use.of_cgroup));
}

std::string BudgetPolicy::explain_cache_limit() const {
    if (cache_limit() == largest_cache()) return "raise YASMIN_CACHE, or make each rank home to what it uses";
    return fmt::format("there is no room for the {} of YASMIN_CACHE, as {}; {}", in_bytes(largest_cache()),
                       describe_memory_limit(use.limit, use.of_cgroup), memory_limit_cure(use.of_cgroup));
}

Duration BudgetPolicy::time_to_next_look() const {
    const std::size_t slack = excess(left_for_cache(), cache_limit()) + reserve() / 2;
    return std::clamp<std::size_t>(slack / (kBytesPerMillisecond * local_ranks), 2, 250) * 1ms;
}

std::size_t GrowthForecast::note(std::size_t private_memory, Time now) {
    constexpr std::chrono::duration<double> kHalfLife = 200ms;
    constexpr double kFactor = 4;
    if (last_ != Time()) {
        recent_growth_ *= std::exp2((last_ - now) / kHalfLife);
        // After a long pause it is not known when the memory grew.
        if (now - last_ < 2 * kHalfLife) recent_growth_ += static_cast<double>(excess(private_memory, peak_));
    }
    peak_ = std::max(peak_, private_memory);
    last_ = now;
    return static_cast<std::size_t>(kFactor * recent_growth_);
}

} // namespace yasmin::runtime
