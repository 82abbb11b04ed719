#include "launcher/agent/oom_monitor.hpp"

#include <algorithm>

#include "launcher/agent/reaper.hpp"

namespace yasmin::agent {
namespace {

constexpr Millis kFirstLook{20}, kPeriod{1000}, kYouth{3000};

} // namespace

OomMonitor::OomMonitor(EventLoop& loop, std::function<std::set<pid_t>()> running_ranks)
    : running_ranks_(std::move(running_ranks)), timer_(loop, [this] { look(); }) {}

void OomMonitor::start() {
    agents_oom_kills() = OomKills(host_oom_kills());
    timer_.once(age_ = kFirstLook);
}

void OomMonitor::locate(pid_t rank) {
    Cgroup cgroup = find_cgroup("memory", rank);
    // Version 1 shows a dying process in the root.
    if (cgroup.folders.size() < 2 || cgroup.folders == own_cgroup_->folders) return;
    const std::string folder = cgroup.folders.front();
    const Watched fresh{std::move(cgroup), agents_oom_kills().sibling()};
    moved_[rank] = &others_.try_emplace(folder, fresh).first->second;
}

void OomMonitor::look() {
    if (!own_cgroup_) own_cgroup_ = find_cgroup("memory");
    if (age_ < kYouth && !own_cgroup_->folders.empty()) {
        for (const pid_t rank : running_ranks_()) locate(rank);
    }
    look_for_oom_kills(agents_oom_kills(), &*own_cgroup_);
    for (auto& [folder, watched] : others_) look_for_oom_kills(watched.kills, &watched.cgroup);
    const Millis pause = std::min(age_, kPeriod);
    age_ += pause;
    timer_.once(pause);
}

std::string OomMonitor::explain(pid_t rank, std::size_t peak_memory) {
    const auto moved = moved_.extract(rank);
    return moved ? explain_oom_kill(moved.mapped()->kills, peak_memory, &moved.mapped()->cgroup)
                 : explain_oom_kill(agents_oom_kills(), peak_memory);
}

} // namespace yasmin::agent
