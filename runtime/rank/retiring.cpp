// What a rank does in place of the collective calls that end things, where it must not wait for the others.
#include "runtime/bootstrap/mpi_exchange.hpp"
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
    left_before_mpi_ = mpi_state() == MpiState::running;
    [[maybe_unused]] static const int registered = on_exit(prepare_late_finish, nullptr);
}

/// Runs early in the exit, while an MPI library can still be asked.
void Runtime::prepare_late_finish(int status, void*) {
    if ((status & 0xff) == 0 || !running || running->starts_ > 0 || running->services.job.size() == 1) return;
    // All ranks have passed MPI_Finalize, and so are done with the runtime too. MPI lets them finish then.
    running->lets_others_finish_ = running->left_before_mpi_ && mpi_state() == MpiState::finalized;
    const NoCancellation no_cancellation;
    flush_output();
    std::this_thread::sleep_for(kTimeToReport);
}

} // namespace yasmin::runtime
