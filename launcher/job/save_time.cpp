#include "launcher/job/save_time.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/signals.hpp"

namespace yasmin::job {

using namespace protocol;

namespace {

constexpr Millis kFailureDelay{300};

bool has_failure(const Up& message) {
    const auto* exits = std::get_if<Exits>(&message);
    return exits && std::any_of(exits->ranks.begin(), exits->ranks.end(),
                                [](const Exit& exit) { return exit.wait_status != 0; });
}

bool may_end_job(const Up& message) {
    return std::holds_alternative<Exits>(message) || std::holds_alternative<Service>(message) ||
           std::holds_alternative<Lost>(message) || std::holds_alternative<Idle>(message);
}

} // namespace

SaveTime::SaveTime(EventLoop& loop, bool in_allocation, JobStatus& status,
                   std::function<void(const Up&)> take)
    : in_allocation_(in_allocation),
      status_(status),
      take_(std::move(take)),
      delay_(loop, [this] { release(); }),
      limit_(loop, [this] { status_.end_saving(); }) {}

void SaveTime::signalled(int signal) {
    if (!in_allocation_) return;
    suspended_ = is_stop_signal(signal);
    if (suspended_ || signal == SIGCONT) return;
    if (signal == SIGTERM) terminated_at_ = EventLoop::now();
    status_.begin_saving(signal);
    // Or a signal that comes every few minutes would keep a broken job waiting for ever.
    if (!status_.someone_left() || signal == SIGTERM) limit_.once(JobStatus::kLongestSave);
}

bool SaveTime::delays(const Up& message) {
    if (delayed_.empty()) {
        if (!in_allocation_ || limit_.running() || status_.ending() || !has_failure(message)) return false;
        delay_.once(kFailureDelay);
    }
    if (!may_end_job(message)) return false;
    delayed_.push_back(message);
    return true;
}

void SaveTime::release() {
    for (const Up& message : std::exchange(delayed_, {})) take_(message);
}

} // namespace yasmin::job
