// What a rank does in place of the collective calls that end things, where it must not wait for the others.
#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {
namespace {

/// Ranks often fail together, and one of them says why. The first to exit would have that one ended.
constexpr Duration kTimeToReport = 100ms;

} // namespace

void Runtime::retire(OwnedSegment& segment) {
    rma.complete();
    segments.retire(segment);
    groups.drop_retired([&](const Group& group) { return segments.any_over(group); });
}

void Runtime::retire(Group& group) {
    groups.retire(group);
    groups.drop_retired([&](const Group& retired) { return segments.any_over(retired); });
}

void Runtime::finish_later() {
    --starts_;
    const auto pause_after_failure = [](int status, void*) {
        if ((status & 0xff) == 0 || !running || running->starts_ > 0 || running->services.job.size() == 1)
            return;
        const NoCancellation no_cancellation;
        flush_output();
        std::this_thread::sleep_for(kTimeToReport);
    };
    [[maybe_unused]] static const int registered = on_exit(pause_after_failure, nullptr);
}

} // namespace yasmin::runtime
