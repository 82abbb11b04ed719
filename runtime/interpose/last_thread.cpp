// A process whose main thread calls pthread_exit ends with its last thread. The runtime's must not count.
#include <pthread.h>

#include <cstdlib>

#include "base/signals.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime::interpose {
namespace {

pthread_key_t main_thread_key;

void on_main_thread_exit(void*) {
    sigset_t programs_mask{};
    set_kernels_mask(SIG_SETMASK, nullptr, &programs_mask);
    start_helper_thread("yasmin-exit", [programs_mask] {
        while (!has_only_helper_threads()) std::this_thread::sleep_for(10ms);
        // The program's exit handlers run here.
        set_is_helper(false);
        set_kernels_mask(SIG_SETMASK, &programs_mask, nullptr);
        std::exit(0);
    }).detach();
}

[[gnu::constructor]] void watch_main_thread() {
    if (gettid() != getpid() || pthread_key_create(&main_thread_key, on_main_thread_exit) != 0) return;
    pthread_setspecific(main_thread_key, &main_thread_key);
    pthread_atfork(nullptr, nullptr,
                   [] { pthread_setspecific(main_thread_key, nullptr); }); // a child has no helpers
}

} // namespace
} // namespace yasmin::runtime::interpose
