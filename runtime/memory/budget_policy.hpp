// How a host's memory is divided. Home pages come first, and the cache gets what they and all other memory
// leave. Sizes are in bytes.
#pragma once

#include <string>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// By how much `value` is more than `over`, or 0.
constexpr std::size_t excess(std::size_t value, std::size_t over) { return value > over ? value - over : 0; }

/// What the kernel counts against one limit. Files that it can drop from its page cache are left out.
struct MemoryUse {
    std::size_t limit = 0;
    bool of_cgroup = false;
    std::size_t used = 0;
    /// The part of `used` that is in memory files: the job's segments, but also such as /dev/shm.
    std::size_t shared = 0;
};

/// The budget of one host at one moment. Does no I/O.
struct BudgetPolicy {
    MemoryUse use;
    std::size_t local_ranks = 1, hosts = 1;
    /// YASMIN_MEMORY and YASMIN_CACHE, or 0.
    std::size_t memory_setting = 0, cache_setting = 0;
    /// Home pages count only once they are touched.
    bool overcommits = false;

    /// All that the host has agreed to be home to, touched or not.
    std::size_t home = 0;
    /// The part of `use.shared` that is the cache, and the part of that which eviction cannot free.
    std::size_t cache = 0, fixed_cache = 0;
    /// The rest of the cache, which is private memory of the server's.
    std::size_t twins = 0;
    /// The part of `use.shared` that is known to be neither home pages nor cache.
    std::size_t foreign = 0;
    /// By how much private memory is about to grow.
    std::size_t forecast = 0;

    std::size_t private_memory() const { return excess(use.used, use.shared + twins); }
    /// Kept free for what grows between two measurements: private memory, buffers and page tables.
    std::size_t reserve() const;
    /// The cache never gives way beyond the first, and never grows beyond the second.
    std::size_t smallest_cache() const;
    std::size_t largest_cache() const;
    /// The size that the cache may have now.
    std::size_t cache_limit() const;

    /// How much more the host may be home to.
    std::size_t room() const;
    bool admits(std::size_t bytes) const;

    /// Why `admits` is false, with the limit and the cure.
    std::string explain_refusal(std::size_t bytes) const;
    /// What bounds `cache_limit`, and the cure.
    std::string explain_cache_limit() const;

    /// How soon to measure again, so that the ranks cannot use up the reserve unnoticed.
    Duration time_to_next_look() const;

private:
    std::size_t left_for_cache() const;
    std::size_t kept_for_cache() const;
};

/// Ranks can touch private memory faster than written pages go home, so the cache must start to give way
/// early. Memory that has just grown past its peak is expected to go on. A buffer that comes and goes is not.
class GrowthForecast {
public:
    /// Takes a measurement, and returns the growth to expect.
    std::size_t note(std::size_t private_memory, Time now);

private:
    std::size_t peak_ = 0;
    double recent_growth_ = 0;
    Time last_{};
};

} // namespace yasmin::runtime
