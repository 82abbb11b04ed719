#include "runtime/ipc/budget.hpp"

#include <optional>
#include <thread>

#include "runtime/memory/memory_meter.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/cancellation.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kOvercommittedLimit = std::size_t{1} << 40;
/// An allocator that spills asks a full host again and again.
constexpr Duration kRefusalLasts = 1ms;
/// Pages that are in use, or whose home does not take them, may stay in the cache.
constexpr Duration kLongestEviction = 2s;

bool is_server = false;

/// Moves `value` to what `next` gives for it, unless that is nothing.
template <class Next>
bool update(std::atomic<std::size_t>& value, const Next& next) {
    for (std::size_t before = value.load(); const std::optional<std::size_t> after = next(before);) {
        if (value.compare_exchange_weak(before, *after)) return true;
    }
    return false;
}

/// For `update`: adds `bytes` if that stays within `most`.
auto add_within(std::size_t bytes, std::size_t most) {
    return [=](std::size_t before) {
        return bytes <= most && before <= most - bytes ? std::optional(before + bytes) : std::nullopt;
    };
}

} // namespace

void Budget::join(std::size_t local_ranks, std::size_t hosts) {
    local_ranks_ = local_ranks;
    hosts_ = hosts;
}

BudgetPolicy Budget::unmeasured() const {
    const MemoryUse limit = lowest_memory_limit();
    const std::size_t setting = settings().memory;
    return {.use = limit,
            .local_ranks = std::max(local_ranks_.load(), 1U),
            .hosts = std::max(hosts_.load(), 1U),
            .memory_setting = setting,
            .cache_setting = settings().cache,
            .overcommits = setting ? setting > limit.limit && !limit.of_cgroup : overcommits_.load()};
}

std::size_t Budget::limit() const {
    const BudgetPolicy budget = unmeasured();
    if (budget.memory_setting) return budget.memory_setting;
    return std::max(budget.use.limit, budget.overcommits ? kOvercommittedLimit : 0);
}

BudgetPolicy Budget::measure() {
    BudgetPolicy budget = unmeasured();
    // The cache may grow or shrink meanwhile, which must not look like other memory.
    const std::size_t cache_before = cache_;
    budget.use = measure_memory();
    budget.cache = std::max(cache_before, cache_.load());
    budget.fixed_cache = fixed_cache_;
    budget.twins = twins_;
    budget.home = home_;
    // No home page is touched before the first charge, so what is there by then is foreign.
    const std::size_t not_cache = excess(budget.use.shared, budget.cache);
    if (!knows_foreign_.exchange(true) || not_cache < foreign_) foreign_ = not_cache;
    budget.foreign = foreign_;
    return budget;
}

bool Budget::charge(std::size_t bytes) {
    if (bytes == 0) return true;
    const auto spend = [&](std::size_t credit) {
        return credit >= bytes ? std::optional(credit - bytes) : std::nullopt;
    };
    if (!update(credit_, spend)) return measure_and_charge(bytes);
    return update(home_, add_within(bytes, settings().memory ? settings().memory : SIZE_MAX));
}

bool Budget::measure_and_charge(std::size_t bytes) {
    if (bytes >= refused_ && Clock::now() < refused_until_.load()) return false;
    BudgetPolicy budget = measure();
    const bool admitted = update(home_, [&](std::size_t home) {
        budget.home = home;
        return budget.admits(bytes) ? add_within(bytes, SIZE_MAX)(home) : std::nullopt;
    });
    if (!admitted) {
        refused_ = bytes;
        refused_until_ = Clock::now() + kRefusalLasts;
        return false;
    }
    budget.home += bytes;
    const std::size_t tolerance = budget.reserve() / 4;
    most_credit_ = tolerance;
    credit_ = std::min(budget.room(), tolerance);
    if (!is_server) await_eviction(budget.cache_limit() + budget.twins + tolerance);
    return true;
}

void Budget::await_eviction(std::size_t most_cache) {
    const NoCancellation no_cancellation;
    Time deadline = kNever;
    for (std::size_t least = SIZE_MAX; cache_ + twins_ > most_cache && Clock::now() < deadline;) {
        if (const std::size_t now = cache_ + twins_; now < least) {
            least = now;
            deadline = Clock::now() + kLongestEviction;
        }
        std::this_thread::sleep_for(1ms);
    }
}

bool Budget::overdraw(std::size_t bytes) {
    if (const BudgetPolicy budget = measure(); budget.use.of_cgroup && bytes > budget.room()) return false;
    home_ += bytes;
    credit_ = 0;
    return true;
}

std::string Budget::explain_refusal(std::size_t bytes) {
    const BudgetPolicy budget = measure();
    return budget.admits(bytes) ? "" : budget.explain_refusal(bytes);
}

void Budget::refund(std::size_t bytes) {
    if (bytes == 0) return;
    home_ -= bytes;
    refused_until_ = Time();
    update(credit_,
           [&](std::size_t credit) { return std::optional(std::min(credit + bytes, most_credit_.load())); });
}

void Budget::note_cache(std::size_t bytes, std::size_t fixed_bytes, std::size_t twin_bytes) {
    is_server = true;
    cache_.store(bytes, std::memory_order_relaxed);
    twins_.store(twin_bytes, std::memory_order_relaxed);
    fixed_cache_.store(fixed_bytes, std::memory_order_relaxed);
}

} // namespace yasmin::runtime
