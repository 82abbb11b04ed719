// Finds out that every thread of a job waits and that no message is under way: termination detection by
// Mattern's four-counter method. Ranks report to their host's server, and servers to the first host's. Does
// no I/O.
//
// A report is sent only when it changes, so a job that runs, or whose waits stay as they are, sends nothing.
// Once all hosts have reported and as many messages have been received as sent, the coordinator starts a
// wave, in which each waiting thread looks once more at what it waits for. All counters only grow, so equal
// totals before and after show that nothing has happened anywhere in between.
#pragma once

#include "runtime/deadlock/summary.hpp"

namespace yasmin::runtime::deadlock {

/// The latest reports of a fixed set of members.
class Tally {
public:
    explicit Tally(std::size_t members) : reports_(members) {}

    void set(std::size_t member, const Report& report);
    bool is_complete() const { return blocked_ == reports_.size(); }
    /// Empty unless all are blocked.
    Report total() const;

private:
    std::vector<Report> reports_;
    std::size_t blocked_ = 0;
};

/// Makes one report of those of a host's ranks and of what its server does.
class HostReporter {
public:
    /// A server that goes on serving other hosts has nothing to report.
    static constexpr Duration kQuietTime = 100ms;

    explicit HostReporter(std::size_t ranks) : ranks_(ranks) {}

    void take(std::size_t local_rank, const Report& report);
    /// Call after any event, and by `due`. `is_busy`: the server will act with no further event. True if
    /// `report` has changed.
    bool review(const Traffic& server, bool is_busy, Time now);
    /// Whether `review` has anything to do.
    bool is_active() const { return ranks_.is_complete() || report_; }
    Time due() const { return due_; }
    const Report& report() const { return report_; }

private:
    Tally ranks_;
    Report of_ranks_, report_;
    Traffic traffic_;
    Time quiet_since_{}, due_ = kNever;
};

class Coordinator {
public:
    enum class Verdict { none, start_wave, deadlock };

    explicit Coordinator(std::size_t hosts) : hosts_(hosts) {}

    /// Gives a deadlock once.
    Verdict take(std::size_t host, const Report& report);
    Wave wave() const { return wave_; }

private:
    /// A signal handler may still be running in a waiting thread during the first, and end another's wait.
    static constexpr unsigned kWaves = 2;

    Tally hosts_;
    Report suspected_; // without its wave
    Wave wave_ = 0;
    unsigned waves_passed_ = 0;
};

} // namespace yasmin::runtime::deadlock
