#include "runtime/server/preemption_helper.hpp"

#include <sched.h>
#include <unistd.h>

#include "runtime/support/helper_threads.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

constexpr Duration kInterval = 150us;
constexpr int kWakeups = 3;
// It helps for so many times as long as a turn was late, and for ever longer if the next is late at once.
constexpr int kLeastHelp = 8;
constexpr Duration kLongestHelp = 1s;

} // namespace

PreemptionHelper::PreemptionHelper()
    : watch_(getpid(), gettid()), thread_(start_helper_thread("yasmin-preempt", [this] { run(); })) {}

PreemptionHelper::~PreemptionHelper() {
    stopping_ = true;
    event_count_.notify();
    thread_.join();
}

void PreemptionHelper::note_asleep() {
    is_watched_ = Clock::now() >= needed_until_;
    if (is_watched_) watch_.note_asleep();
}

bool PreemptionHelper::is_needed() {
    const Time now = Clock::now();
    if (now < needed_until_ || !std::exchange(is_watched_, false)) return now < needed_until_;
    if (!watch_.is_known()) return true;
    const Duration delay = watch_.wake_delay().value_or(0ns);
    if (delay < 2 * kInterval) return false;
    const bool is_again = now - needed_until_ < kLeastHelp / 2 * delay;
    needed_for_ = std::min(std::max(kLeastHelp * delay, is_again ? 4 * needed_for_ : 0ns), kLongestHelp);
    needed_until_ = now + needed_for_;
    return true;
}

void PreemptionHelper::cover() {
    if (!is_needed()) return;
    processor_.store(sched_getcpu(), std::memory_order_relaxed);
    wakeups_left_.store(kWakeups, std::memory_order_relaxed);
    event_count_.notify();
}

void PreemptionHelper::run() {
    ask_for_prompt_wakeups();
    for (int bound_to = -1; !stopping_;) {
        if (wakeups_left_ <= 0) {
            event_count_.sleep([&] { return wakeups_left_ > 0 || stopping_; }, kNever);
            continue;
        }
        if (const int processor = processor_; std::exchange(bound_to, processor) != processor) {
            cpu_set_t only{};
            CPU_SET(processor, &only);
            sched_setaffinity(0, sizeof only, &only);
        }
        --wakeups_left_;
        std::this_thread::sleep_for(kInterval);
    }
}

} // namespace yasmin::runtime
