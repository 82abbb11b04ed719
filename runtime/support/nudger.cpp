#include "runtime/support/nudger.hpp"

#include <sched.h>

#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

constexpr Duration kInterval = 150us;
constexpr int kNudges = 3;

} // namespace

Nudger::Nudger() : thread_(start_helper_thread("yasmin-nudger", [this] { run(); })) {}

Nudger::~Nudger() {
    stopping_ = true;
    bell_.ring();
    thread_.join();
}

void Nudger::cover() {
    processor_.store(sched_getcpu(), std::memory_order_relaxed);
    nudges_left_.store(kNudges, std::memory_order_relaxed);
    bell_.ring();
}

void Nudger::run() {
    ask_for_prompt_wakeups();
    for (int bound_to = -1; !stopping_;) {
        if (nudges_left_ <= 0) {
            bell_.sleep([&] { return nudges_left_ > 0 || stopping_; }, kNever);
            continue;
        }
        if (const int processor = processor_; std::exchange(bound_to, processor) != processor) {
            cpu_set_t only{};
            CPU_SET(processor, &only);
            sched_setaffinity(0, sizeof only, &only);
        }
        --nudges_left_;
        std::this_thread::sleep_for(kInterval);
    }
}

} // namespace yasmin::runtime
