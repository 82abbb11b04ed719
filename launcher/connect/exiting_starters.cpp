#include "launcher/connect/exiting_starters.hpp"

#include <unistd.h>

#include <csignal>

namespace yasmin::connect {

using namespace std::chrono_literals;

ExitingStarters::~ExitingStarters() {
    await_all(5s);
    for (const auto& starter : starters_) starter.first.signal(SIGTERM);
    await_all(200ms);
}

void ExitingStarters::keep(Process starter, Fd output) {
    const std::scoped_lock lock(mutex_);
    if (starter.pid()) starters_.emplace_back(std::move(starter), std::move(output));
}

void ExitingStarters::await_all(std::chrono::milliseconds timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!starters_.empty() && std::chrono::steady_clock::now() < deadline) {
        if (starters_.back().first.try_wait()) {
            starters_.pop_back();
        } else {
            ::usleep(500);
        }
    }
}

} // namespace yasmin::connect
