#include "runtime/transport/ofi/library.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

/// Blocks signals for as long as it lives, and then puts some handlers back as it found them.
class SignalGuard {
public:
    SignalGuard() {
        for (std::size_t i = 0; i < kTaken.size(); ++i) sigaction(kTaken[i], nullptr, &actions_[i]);
    }
    SignalGuard(const SignalGuard&) = delete;
    ~SignalGuard() {
        for (std::size_t i = 0; i < kTaken.size(); ++i) sigaction(kTaken[i], &actions_[i], nullptr);
    }

private:
    static constexpr std::array kTaken{SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGINT, SIGTERM};
    AllSignalsBlocked blocked_;
    std::array<struct sigaction, kTaken.size()> actions_{};
};

void (*exit_handler)(int, void*) = nullptr;
std::optional<int> exit_status;
std::atomic<bool> ending = false;

/// The loader runs destructors in the order of loading, so this one comes before libfabric's.
[[gnu::destructor]] void run_exit_handler() {
    if (exit_handler && exit_status) exit_handler(*exit_status, nullptr);
    ending = true;
}

Library load() {
    const SignalGuard guard;
    const StartingHelpers helpers;
    const Library calls;
    libfabric_is_loaded = true;
    on_exit([](int status, void*) { exit_status = status; }, nullptr);
    return calls;
}

} // namespace

const Library& library() {
    static const Library loaded = load();
    return loaded;
}

void before_unloading(void (*handler)(int, void*)) { exit_handler = handler; }

bool process_is_ending() { return ending.load(std::memory_order_relaxed); }

void preserving_signals(FunctionRef<void()> start) {
    const SignalGuard guard;
    const StandardStreamsGuard streams;
    const StartingHelpers helpers;
    start();
}

ssize_t checked_call(ssize_t result, const char* call) {
    if (result < 0) fail("libfabric: {}: {}", call, library().strerror(static_cast<int>(-result)));
    return result;
}

} // namespace yasmin::runtime::transport::ofi
