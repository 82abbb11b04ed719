#include "runtime/server/cache_governor.hpp"

#include <malloc.h>

#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

// A page that is written back takes as much memory as before until it has left, so the cache shrinks in
// steps.
constexpr std::size_t kStep = 2 << 20, kMostBacklog = 4 << 20;
constexpr Duration kStepTime = 200us, kTrimTime = 100ms;

} // namespace

CacheGovernor::CacheGovernor(Budget& budget, Engine& engine, std::function<std::size_t()> backlog)
    : budget_(budget),
      engine_(engine),
      backlog_(std::move(backlog)),
      smallest_(budget.unmeasured().smallest_cache() / page_size()),
      worth_trimming_(budget.unmeasured().use.limit / 64 / page_size()),
      limit_(budget.unmeasured().largest_cache() / page_size()),
      target_(limit_) {
    publish();
}

void CacheGovernor::publish() {
    budget_.note_cache((use_.copies + use_.fixed) * page_size(), use_.fixed * page_size(),
                       use_.twins * page_size() + diff_bytes_);
}

void CacheGovernor::count() {
    calls_since_count_ = 0;
    const CacheUse use = engine_.cache_use();
    if (std::exchange(use_, use) == use) return;
    most_twins_ = std::max(most_twins_, use.twins);
    if (most_twins_ - use.twins > worth_trimming_) {
        diff_bytes_ = backlog_();
        trim();
    }
    publish();
}

/// Twins and buffers that were freed would otherwise count as the ranks' private memory.
void CacheGovernor::trim() {
    malloc_trim(0);
    most_twins_ = use_.twins;
}

void CacheGovernor::look(Time now) {
    count();
    BudgetPolicy budget = budget_.measure();
    budget.forecast = forecast_.note(budget.private_memory(), now);
    target_ = budget.cache_limit() / page_size();
    next_look_ = now + budget.time_to_next_look();
    if (budget.cache_limit() == budget.largest_cache() || now < next_trim_) return;
    trim();
    next_trim_ = now + kTrimTime;
}

void CacheGovernor::adjust(Time now, std::size_t segments) {
    if (++calls_since_count_ >= segments) count();
    if (diff_bytes_ > 0 && backlog_() <= kMostBacklog) {
        diff_bytes_ = 0;
        trim();
        publish();
    }
    due_ = kNever;
    if (use_.total() >= smallest_ / 2) approach_target(now, segments);
    // Each page that came in would evict another, whose contents would take the network from the next step.
    engine_.hold_misses(limit_ > target_ && use_.total() > target_ + kStep / page_size(), now);
}

void CacheGovernor::approach_target(Time now, std::size_t segments) {
    if (now >= next_look_) look(now);
    if (use_.copies + use_.twins > smallest_) due_ = next_look_;
    if (limit_ == target_) return;

    const std::size_t held = std::min(limit_, use_.total());
    if (held <= target_) {
        limit_ = target_;
    } else {
        if (backlog_() <= kMostBacklog) limit_ = held - std::min(held - target_, kStep / page_size());
        due_ = now + kStepTime;
        calls_since_count_ = segments; // a rank may be waiting for the outcome
    }
    engine_.set_cache_pages(limit_);
}

std::string CacheGovernor::explain() {
    const BudgetPolicy budget = budget_.measure();
    return fmt::format("its cache of {}, so pages are evicted and fetched again and again; {}",
                       in_bytes(budget.cache_limit()), budget.explain_cache_limit());
}

} // namespace yasmin::runtime
