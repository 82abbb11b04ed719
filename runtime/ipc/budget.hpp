#pragma once

#include <atomic>

#include "runtime/memory/budget_policy.hpp"

namespace yasmin::runtime {

/// A host's one budget of memory, as its ranks and its server share it. They charge what the host becomes
/// home to, and the server keeps the cache within the rest. It starts as zeroes, and takes no latch.
class Budget {
public:
    /// Each rank calls this before its first charge.
    void join(std::size_t local_ranks, std::size_t hosts);
    /// From now on, home pages count only once they are touched, unless YASMIN_MEMORY is set.
    void overcommit() { overcommits_ = true; }

    /// False, and nothing is charged, if that would be too much. A rank waits here until the cache has made
    /// room.
    bool charge(std::size_t bytes);
    /// Charges beyond the limit, unless touching that memory could get the job killed by a cgroup. While the
    /// host is above its limit, no `charge` succeeds.
    bool overdraw(std::size_t bytes);
    /// Call when the memory has gone back to the system.
    void refund(std::size_t bytes);

    /// The most that the host could ever be home to.
    std::size_t limit() const;

    /// The limit that keeps so much from being charged now, and the cure. Empty if none does.
    std::string explain_refusal(std::size_t bytes);

    /// The budget with no memory in use, and as it is now.
    BudgetPolicy unmeasured() const;
    BudgetPolicy measure();

    /// For the server, which from its first call on never waits in `charge`.
    void note_cache(std::size_t bytes, std::size_t fixed_bytes, std::size_t twin_bytes);

private:
    bool measure_and_charge(std::size_t bytes);
    void await_eviction(std::size_t most_cache);

    std::atomic<std::uint32_t> local_ranks_, hosts_;
    std::atomic<bool> overcommits_, knows_foreign_;
    std::atomic<std::size_t> home_, foreign_;
    /// So much may be charged before the next measurement. Refunds raise it up to `most_credit_`.
    std::atomic<std::size_t> credit_, most_credit_;
    /// Charges of this size or more are refused without a measurement, until that time or the next refund.
    std::atomic<std::size_t> refused_;
    std::atomic<Time> refused_until_;
    alignas(kCacheLine) std::atomic<std::size_t> cache_;
    std::atomic<std::size_t> fixed_cache_, twins_;
};

} // namespace yasmin::runtime
