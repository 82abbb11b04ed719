// A process whose main thread calls pthread_exit ends with its last thread. The runtime's must not count.
#include <pthread.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/signals.hpp"
#include "runtime/support/helper_census.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime::transparency {
namespace {

pthread_key_t main_thread_key;

bool only_helpers_are_left() {
    constexpr unsigned kOtherLinks = 3; // those of any folder, and the main thread, which stays listed
    const unsigned helpers = running_helpers;
    struct stat threads {};
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == helpers + kOtherLinks &&
           helpers == running_helpers;
}

void outlive_main_thread(void*) {
    sigset_t programs_mask{};
    set_kernels_mask(SIG_SETMASK, nullptr, &programs_mask);
    start_helper_thread("yasmin-exit", [programs_mask] {
        while (!only_helpers_are_left()) std::this_thread::sleep_for(10ms);
        set_kernels_mask(SIG_SETMASK, &programs_mask, nullptr); // for its exit handlers
        std::exit(0);
    }).detach();
}

[[gnu::constructor]] void watch_main_thread() {
    if (gettid() != getpid() || pthread_key_create(&main_thread_key, outlive_main_thread) != 0) return;
    pthread_setspecific(main_thread_key, &main_thread_key);
    pthread_atfork(nullptr, nullptr,
                   [] { pthread_setspecific(main_thread_key, nullptr); }); // a child has no helpers
}

} // namespace
} // namespace yasmin::runtime::transparency
