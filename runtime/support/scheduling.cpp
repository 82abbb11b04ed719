#include "runtime/support/scheduling.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/helper_census.hpp"

namespace yasmin::runtime {
namespace {

// A yield to a thread that computes loses a whole time slice, while a sleeper is woken ahead of it.
// So a thread that has lost a slice sleeps at once for a while.
constexpr Duration kLostSlice = 700us;
constexpr int kShunFactor = 8;
constexpr Duration kLongestShun = 50ms;
thread_local Time shun_yields_until;

} // namespace

bool SpinBudget::yield() {
    const Time before = Clock::now();
    if (ends_ == Time{}) ends_ = before + budget_;
    if (before >= ends_ || before < shun_yields_until) return false;
    sched_yield();
    const Time after = Clock::now();
    if (after - before > kLostSlice)
        shun_yields_until = after + std::min(kShunFactor * (after - before), kLongestShun);
    return true;
}

void ask_for_prompt_wakeups() {
    prctl(PR_SET_TIMERSLACK, 1);
    ask_for_short_slices();
}

std::thread start_helper_thread(const char* name, std::function<void()> body) {
    return start_thread([name, body = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        try {
            ++running_helpers;
            body();
            --running_helpers;
        } catch (const std::exception& error) {
            die(error.what());
        }
    });
}

} // namespace yasmin::runtime
