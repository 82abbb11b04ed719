#include "base/thread.hpp"

#include <csignal>

namespace yasmin {

std::thread start_thread(std::function<void()> task) {
    struct SignalsBlocked {
        SignalsBlocked() {
            sigset_t all;
            sigfillset(&all);
            ::pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
        sigset_t before;
    } const blocked;
    return std::thread(std::move(task));
}

} // namespace yasmin
