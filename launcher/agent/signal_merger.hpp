#pragma once

#include <bitset>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace yasmin::agent {

/// Has the ranks get each of a resource manager's signals once. The manager does not say whom it has
/// signalled, but the routes by which copies arrive show it:
///
///   the reaper alone   the task that it started (Slurm's proctrack/cgroup)   pass it to the ranks
///   the agent alone    that task's process group (proctrack/pgid)            pass it to their groups
///   both               every process (proctrack/linuxproc)                   the ranks have it
///   yrun alone         the batch script                                      pass it on as the manager would
///
/// So a signal waits a moment for its other copies. Does no I/O.
class SignalMerger {
public:
    using Time = std::chrono::milliseconds;

    enum class Route : std::uint8_t { kReaper, kAgent, kYrun };

    struct Delivery {
        int signal;
        Route route; ///< The one that decides who gets it.
        bool operator==(const Delivery&) const = default;
    };

    /// How long a copy from this host, and one from yrun, waits for others; and how late one may still come.
    static constexpr Time kHostWait{500}, kYrunWait{1000}, kMemory{3000};

    void add(int signal, Route route, Time now);
    std::vector<Delivery> take_due(Time now);
    std::optional<Time> next_due() const;

private:
    struct Entry {
        int signal;
        Time first, due;
        std::bitset<3> routes;
        bool done = false;

        bool came_by(Route route) const { return routes[static_cast<int>(route)]; }
    };

    std::deque<Entry> entries_;
    bool has_stopped_ranks_ = false;
};

} // namespace yasmin::agent
