#pragma once

#include <optional>

#include "runtime/dsm/wire.hpp"

namespace yasmin::runtime {

/// Finds a rank that has finished while another waits for it in a collective call of the world. The call
/// itself finds that out only if all ranks get to it, and some may be waiting for the one that waits.
/// Each server reports the calls that last long, and the first host's compares them. Does no I/O.
class HangDetector {
public:
    using Report = msg::LongCall;

    /// Call about once a second for each local rank. Gives a report once, if a call outlasts a whole turn.
    std::optional<Report> look_at(std::size_t local_rank, int rank, WorldCall call) {
        if (local_rank >= last_seen_.size()) last_seen_.resize(local_rank + 1);
        if (std::exchange(last_seen_[local_rank], call) != call || !call.inside) return {};
        WorldCall& reported = reported_[call.is_last];
        if (reported.number >= call.number) return {};
        reported = call;
        return Report{call, rank};
    }

    /// Gives the rank that has finished, if the reports so far show that another waits for it.
    std::optional<int> compare(const Report& report) {
        Report& latest = heard_[report.call.is_last];
        if (report.call.number > latest.call.number) latest = report;
        return heard_[0].call.number == heard_[1].call.number ? std::optional<int>(heard_[1].rank)
                                                              : std::nullopt;
    }

private:
    std::vector<WorldCall> last_seen_;
    WorldCall reported_[2]{};
    Report heard_[2]{}; // of other calls, and of finalisation
};

} // namespace yasmin::runtime
