#include "launcher/job/launch_progress.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "launcher/connect/connector.hpp"

namespace yasmin::job {
namespace {

constexpr Millis kSlowLaunch{1000}, kPeriod{200};

} // namespace

LaunchProgress::LaunchProgress(const AttemptContext& context)
    : hosts_(context.plan.hosts), console_(context.console), timer_(context.loop, [this] { show(); }) {
    for (const HostPlan& host : hosts_) unready_.insert(unready_.end(), host.index);
    timer_.once(kSlowLaunch);
}

bool LaunchProgress::mark_ready(int host) {
    if (unready_.erase(host) == 0 || !all_ready()) return false;
    hide();
    return true;
}

std::string LaunchProgress::awaited_hosts() const {
    if (all_ready()) return "";
    const std::string& first = hosts_[*unready_.begin()].host.name;
    return unready_.size() == 1 ? first
                                : fmt::format("{} and {}", first, counted(unready_.size() - 1, "other"));
}

void LaunchProgress::hide() {
    timer_.stop();
    console_.show_status("");
}

void LaunchProgress::show() {
    timer_.once(kPeriod);
    if (connect::is_asking_user()) return;
    if (std::exchange(unready_shown_, unready_.size()) == unready_.size()) return;
    console_.show_status(fmt::format("{} of {} hosts ready; waiting for {}", hosts_.size() - unready_.size(),
                                     hosts_.size(), awaited_hosts()));
}

} // namespace yasmin::job
