#include "launcher/agent/teardown.hpp"

#include <csignal>

#include "base/log.hpp"
#include "launcher/agent/descendants.hpp"

namespace yasmin::agent {
namespace {

constexpr Millis kLingerStep{50}, kLingerAfterSuccess{1000}, kLingerAfterFailure{100};
constexpr Millis kLongestKillPause{2500};

/// Time spent behind a slow reader is not held against leftovers, until they have printed this much.
constexpr std::int64_t kLeftoverOutput = 64 << 20;

} // namespace

Teardown::Teardown(EventLoop& loop, const RankOutput& output, std::function<void()> give_up)
    : output_(output),
      give_up_(std::move(give_up)),
      linger_timer_(loop, [this] { linger(); }),
      kill_timer_(loop, [this] { kill_all(); }) {}

void Teardown::begin(int signal, Millis grace, const std::set<pid_t>& groups) {
    const bool first = !std::exchange(begun_, true);
    grace_ = grace;
    if (signal == 0) {
        if (!first) return;
        linger_left_ = kLingerAfterSuccess;
        output_allowance_ = output_.bytes_read() + kLeftoverOutput;
        return;
    }
    linger_left_ = kLingerAfterFailure;
    output_allowance_ = 0;
    kill_by(signal == SIGKILL ? Millis(0) : grace);
    if (!first && signal != SIGKILL) return;
    if (signal == SIGTERM) terminated_ = groups;
    for (const pid_t group : groups) {
        ::kill(-group, signal);
        ::kill(-group, SIGCONT);
    }
}

void Teardown::only_leftovers_remain() {
    if (!std::exchange(lingering_, true)) linger_timer_.every(kLingerStep);
}

void Teardown::finish() {
    linger_timer_.stop();
    kill_timer_.stop();
}

void Teardown::linger() {
    if (output_.stalled() && output_.bytes_read() < output_allowance_) return;
    linger_left_ -= kLingerStep;
    if (linger_left_ > Millis(0)) return;
    linger_timer_.stop();
    log::info("ending the processes that the ranks left behind");
    signal_descendants(SIGTERM, terminated_);
    signal_descendants(SIGCONT);
    kill_by(grace_);
}

void Teardown::kill_by(Millis delay) {
    if (EventLoop::now() + delay >= kill_at_) return;
    kill_at_ = EventLoop::now() + delay;
    kill_timer_.once(delay);
}

void Teardown::kill_all() {
    kill_descendants(kill_pause_ > Millis(1000));
    if (kill_pause_ > 2 * kLongestKillPause) return give_up_();
    kill_timer_.once(kill_pause_);
    kill_pause_ *= 2;
}

} // namespace yasmin::agent
