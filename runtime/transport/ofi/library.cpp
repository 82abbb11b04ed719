#include "runtime/transport/ofi/library.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "runtime/support/signals.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

/// Blocks signals for as long as it lives, and then puts some handlers back as it found them.
class SignalKeeper {
public:
    SignalKeeper() {
        for (std::size_t i = 0; i < kTaken.size(); ++i) sigaction(kTaken[i], nullptr, &actions_[i]);
    }
    SignalKeeper(const SignalKeeper&) = delete;
    ~SignalKeeper() {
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
    const SignalKeeper keeper;
    void* handle = dlopen("libfabric.so.1", RTLD_NOW);
    if (!handle) fail("{}", dlerror());
    const auto find = [&]<class Call>(Call& call, const char* name) {
        call = reinterpret_cast<Call>(dlsym(handle, name));
        if (!call) fail("libfabric has no {}", name);
    };
    Library calls{};
    find(calls.getinfo, "fi_getinfo");
    find(calls.dupinfo, "fi_dupinfo");
    find(calls.freeinfo, "fi_freeinfo");
    find(calls.fabric, "fi_fabric");
    find(calls.strerror, "fi_strerror");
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

void sparing_signals(FunctionRef<void()> start) {
    const SignalKeeper keeper;
    start();
}

ssize_t checked_call(ssize_t result, const char* call) {
    if (result < 0) fail("libfabric: {}: {}", call, library().strerror(static_cast<int>(-result)));
    return result;
}

} // namespace yasmin::runtime::transport::ofi
