#include "base/thread.hpp"

#include <csignal>
#include <thread>

namespace yasmin {

void run_detached(std::function<void()> task) {
    struct SignalsBlocked {
        SignalsBlocked() {
            sigset_t all;
            sigfillset(&all);
            ::pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
        sigset_t before;
    } const blocked;
    std::thread(std::move(task)).detach();
}

} // namespace yasmin
