#pragma once

#include "runtime/bootstrap/exchange.hpp"
#include "runtime/collectives/group.hpp"

namespace yasmin::runtime {

/// A rank's part in a job that is being profiled. The first on each host starts that host's profiler.
class Profiling {
public:
    /// Whether to profile, as rank 0's settings say. Collective, and a barrier.
    static bool agree(Group& world);

    /// Collective.
    Profiling(Services& services, Exchange& exchange, Group& world);

    /// After the last barrier. In the job's first rank, the report is written on return.
    void finish();
    /// In a forked child: records no more, and lets the profiler notice when the rank dies.
    void forget();

private:
    std::string start_profiler(Services& services, const Fd& trace_buffer);

    Fd socket_;
};

} // namespace yasmin::runtime
