// The calls that set a handler or a signal mask. They change nothing unless the mprotect back end needs
// SIGSEGV.
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>

#include "runtime/interpose/wrapping.hpp"
#include "runtime/memory/mprotect/shared_segv.hpp"

namespace yasmin::runtime::interpose {
namespace {

using Action = struct sigaction;
using Mask = const sigset_t*;

/// Converts to the mask that the kernel is to have for a program's, which may be null.
class KernelMask {
public:
    explicit KernelMask(Mask mask) : given_(mask != nullptr) {
        if (mask) hide_segv(mask_ = *mask);
    }
    operator Mask() const { return given_ ? &mask_ : nullptr; }

private:
    bool given_;
    sigset_t mask_;
};

int change_mask(int (*next)(int, Mask, sigset_t*), int how, Mask mask, sigset_t* previous) {
    const int result = next(how, KernelMask(mask), previous);
    if (result == 0 && previous) restore_segv(*previous);
    return result;
}

sighandler_t set_handler(sighandler_t (*next)(int, sighandler_t), int signal, sighandler_t handler,
                         unsigned flags) {
    Action action{};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(flags);
    if (signal == SIGSEGV && handler != SIG_ERR && exchange_programs_segv_action(&action, &action))
        return action.sa_handler;
    return next(signal, handler);
}

} // namespace

YASMIN_WRAP(int, sigaction, (int signal, const Action* wanted, Action* previous)) {
    Action action{};
    if (wanted) hide_segv((action = *wanted).sa_mask); // which may begin the sharing
    if (signal == SIGSEGV && exchange_programs_segv_action(wanted, previous)) return 0;
    const int result = next_sigaction.get()(signal, wanted ? &action : nullptr, previous);
    if (result == 0 && previous) restore_segv(previous->sa_mask);
    return result;
}

YASMIN_WRAP(sighandler_t, signal, (int signal, sighandler_t handler)) {
    return set_handler(next_signal.get(), signal, handler, SA_RESTART);
}

/// What `signal` means to a program that is compiled as strict ISO C.
YASMIN_WRAP(sighandler_t, __sysv_signal, (int signal, sighandler_t handler)) {
    return set_handler(next___sysv_signal.get(), signal, handler, SA_RESETHAND | SA_NODEFER);
}

YASMIN_ALIAS(bsd_signal, signal);
YASMIN_ALIAS(sysv_signal, __sysv_signal);

YASMIN_WRAP(int, sigprocmask, (int how, Mask mask, sigset_t* previous)) {
    return change_mask(next_sigprocmask.get(), how, mask, previous);
}

YASMIN_WRAP(int, pthread_sigmask, (int how, Mask mask, sigset_t* previous)) {
    return change_mask(next_pthread_sigmask.get(), how, mask, previous);
}

YASMIN_FORWARD(int, pthread_attr_setsigmask_np, (pthread_attr_t * attributes, Mask mask), attributes,
               KernelMask(mask))

YASMIN_WRAP(int, sigpending, (sigset_t * pending)) {
    const int result = next_sigpending.get()(pending);
    if (result == 0) restore_segv(*pending);
    return result;
}

YASMIN_WRAP(int, sigwait, (Mask mask, int* signal)) {
    const int result = next_sigwait.get()(KernelMask(mask), signal);
    if (result == 0) *signal = restore_segv(*signal);
    return result;
}

YASMIN_WRAP(int, sigtimedwait, (Mask mask, siginfo_t* info, const timespec* limit)) {
    const int signal = restore_segv(next_sigtimedwait.get()(KernelMask(mask), info, limit));
    if (signal > 0 && info) info->si_signo = signal;
    return signal;
}

YASMIN_REPLACE(int, sigwaitinfo, (Mask mask, siginfo_t* info)) {
    return wrap_sigtimedwait(mask, info, nullptr);
}

// A handler that interrupts one of these runs with its mask.
YASMIN_FORWARD(int, sigsuspend, (Mask mask), KernelMask(mask))
YASMIN_FORWARD(int, ppoll, (pollfd * fds, nfds_t count, const timespec* limit, Mask mask), fds, count, limit,
               KernelMask(mask))
YASMIN_FORWARD(int, __ppoll_chk,
               (pollfd * fds, nfds_t count, const timespec* limit, Mask mask, size_t capacity), fds, count,
               limit, KernelMask(mask), capacity)
YASMIN_FORWARD(int, pselect,
               (int count, fd_set* in, fd_set* out, fd_set* urgent, const timespec* limit, Mask mask), count,
               in, out, urgent, limit, KernelMask(mask))
YASMIN_FORWARD(int, epoll_pwait, (int set, epoll_event* events, int count, int limit, Mask mask), set, events,
               count, limit, KernelMask(mask))

} // namespace yasmin::runtime::interpose
