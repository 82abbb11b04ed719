#include "runtime/support/preemption_helper.hpp"

#include <sched.h>

#include "runtime/support/helper_threads.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

constexpr Duration kInterval = 150us;
constexpr int kWakeups = 3;

} // namespace

PreemptionHelper::PreemptionHelper() : thread_(start_helper_thread("yasmin-preempt", [this] { run(); })) {}

PreemptionHelper::~PreemptionHelper() {
    stopping_ = true;
    event_count_.notify();
    thread_.join();
}

void PreemptionHelper::cover() {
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
