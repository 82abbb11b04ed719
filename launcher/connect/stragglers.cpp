#include "launcher/connect/stragglers.hpp"

#include <unistd.h>

#include <csignal>

namespace yasmin::connect {

using namespace std::chrono_literals;

Stragglers::~Stragglers() {
    await_all(5s);
    for (const auto& starter : starters_) starter.first.signal(SIGTERM);
    await_all(200ms);
}

void Stragglers::keep(Process starter, Fd output) {
    const std::scoped_lock lock(mutex_);
    if (starter.pid()) starters_.emplace_back(std::move(starter), std::move(output));
}

void Stragglers::await_all(std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!starters_.empty() && std::chrono::steady_clock::now() < deadline) {
        if (starters_.back().first.try_wait()) {
            starters_.pop_back();
        } else {
            ::usleep(500);
        }
    }
}

} // namespace yasmin::connect
