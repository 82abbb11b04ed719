#include "runtime/support/scheduling.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.hpp"

namespace yasmin::runtime {
namespace {

// A yield to a thread that computes loses a whole time slice, while a sleeper is woken ahead of it.
// So a thread that has lost a slice sleeps at once for a while.
constexpr Duration kLostSlice = 700us;
constexpr int kBackoffFactor = 8;
constexpr Duration kMaxBackoff = 50ms;
thread_local Time no_yield_until;

} // namespace

bool SpinBudget::yield() {
    const Time before = Clock::now();
    if (ends_ == Time{}) ends_ = before + budget_;
    if (before >= ends_ || before < no_yield_until) return false;
    sched_yield();
    const Time after = Clock::now();
    if (after - before > kLostSlice)
        no_yield_until = after + std::min(kBackoffFactor * (after - before), kMaxBackoff);
    return true;
}

void ask_for_prompt_wakeups() {
    prctl(PR_SET_TIMERSLACK, 1);
    ask_for_short_slices();
}

} // namespace yasmin::runtime
