#include "runtime/memory/mprotect/shared_segv.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <mutex>

#include "base/signals.hpp"
#include "runtime/memory/mprotect/back_end.hpp"
#include "runtime/support/futex.hpp"

/// The C library's sigaction, by a name that nobody wraps.
extern "C" int __sigaction(int signal, const struct sigaction* wanted, struct sigaction* previous) noexcept;

/// Places for a debugger's breakpoints: from the first on, SIGSEGV may be a page fault; after the second, the
/// next one is a crash. Their bodies differ, so that the compiler keeps them apart.
extern "C" [[gnu::visibility("protected"), gnu::noinline]] void sci_debug_takes_faults() { asm("nop"); }
extern "C" [[gnu::visibility("protected"), gnu::noinline]] void sci_debug_bad_access() { asm("nop; nop"); }

namespace yasmin::runtime {
namespace {

constexpr int kProxySignal = SIGSTKFLT;
constexpr int kEpochSignalCode = -89; // a code that no other signal has; debuggers know it

enum class Masks { undecided, plain, translated };
std::atomic<Masks> masks = Masks::undecided;

std::atomic<FaultHandler> runtimes_handler = nullptr;
std::atomic<pid_t> owner = 0; // a child made by vfork has this memory, but handlers of its own
Latch latch;                  // for the next; held only with signals blocked
struct sigaction programs_action;

/// Fetching an instruction needs no access. Where the processor is not known, asking to write is always
/// enough.
Fault fault_of(const siginfo_t& info, [[maybe_unused]] const ucontext_t& context) {
    Fault fault{.address = reinterpret_cast<std::uintptr_t>(info.si_addr), .need = Access::write};
#if defined(__x86_64__)
    constexpr greg_t kWrite = 2, kFetch = 16;
    const greg_t cause = context.uc_mcontext.gregs[REG_ERR];
    fault.need = cause & kFetch ? Access::none : cause & kWrite ? Access::write : Access::read;
    fault.instruction = context.uc_mcontext.gregs[REG_RIP];
    fault.stack_top = context.uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    fault.instruction = context.uc_mcontext.pc;
#endif
    return fault;
}

bool is_blocked(const ucontext_t& context) { return sigismember(&context.uc_sigmask, kProxySignal); }

/// A SIGSEGV that is sent while the program blocks it waits as the proxy signal.
void keep_pending(siginfo_t& info) {
    if (info.si_code == SI_TKILL) {
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), kProxySignal, &info);
    } else if (syscall(SYS_rt_sigqueueinfo, getpid(), kProxySignal, &info) < 0) {
        kill(getpid(), kProxySignal); // only the first thread may name another sender
    }
}

void forward_to_program(siginfo_t& info, ucontext_t& context) {
    std::unique_lock guard(latch);
    const struct sigaction action = programs_action;
    if (action.sa_flags & SA_RESETHAND) programs_action.sa_handler = SIG_DFL;
    guard.unlock();

    const bool was_sent = info.si_code <= 0;
    if (was_sent && action.sa_handler == SIG_IGN) return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || (!was_sent && is_blocked(context))) {
        sci_debug_bad_access();
        const struct sigaction fatal {};
        __sigaction(SIGSEGV, &fatal, nullptr);
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info); // arrives on return
        return;
    }
    sigset_t mask = action.sa_mask;
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&mask, SIGSEGV);
    hide_segv(mask);
    sigorset(&mask, &mask, &context.uc_sigmask);
    set_kernels_mask(SIG_SETMASK, &mask, nullptr);
    if (action.sa_flags & SA_SIGINFO) return action.sa_sigaction(SIGSEGV, &info, &context);
    action.sa_handler(SIGSEGV);
}

/// True if nothing is left for the program.
bool serve(siginfo_t& info, const ucontext_t& context) {
    const FaultHandler handler = runtimes_handler;
    if (handler &&
        handler(info.si_code == SEGV_ACCERR ? fault_of(info, context) : Fault{.need = Access::none}))
        return true;
    if (info.si_code == kEpochSignalCode) return true;
    if (info.si_code > 0 || !is_blocked(context)) return false;
    keep_pending(info);
    return true;
}

void on_segv(int signal, siginfo_t* info, void* opaque) {
    auto& context = *static_cast<ucontext_t*>(opaque);
    const int programs_errno = errno;
    const bool served = signal == SIGSEGV && serve(*info, context);
    errno = programs_errno;
    info->si_signo = SIGSEGV;
    if (!served) forward_to_program(*info, context);
}

/// It runs on the stack that the program's handler asks for, since that may be there to catch an overflow.
void install_handler() {
    const bool has_handler = programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN;
    struct sigaction action {};
    action.sa_sigaction = on_segv;
    action.sa_flags =
        SA_SIGINFO | (has_handler ? programs_action.sa_flags & (SA_ONSTACK | SA_RESTART) : SA_RESTART);
    const std::uint64_t blocked = ~(std::uint64_t{1} << (kSetIdSignal - 1)); // the signal for cancelling too
    std::memcpy(&action.sa_mask, &blocked, sizeof blocked);
    for (const int signal : {SIGSEGV, kProxySignal}) __sigaction(signal, &action, nullptr);
}

/// Once masks are translated the kernel no longer knows who blocks SIGSEGV, so the handler stays for good.
void start_sharing() {
    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch);
    if (owner == getpid()) return;
    __sigaction(SIGSEGV, nullptr, &programs_action);
    restore_segv(programs_action.sa_mask);
    install_handler();
    owner = getpid();
}

/// A thread that is gone may have had the latch.
void reset_in_child() {
    new (&latch) Latch;
    if (owner != 0) owner = getpid();
}

const int fork_hook = pthread_atfork(nullptr, nullptr, reset_in_child);

bool masks_are_translated() {
    Masks undecided = Masks::undecided;
    if (masks == undecided &&
        masks.compare_exchange_strong(undecided, will_use_mprotect() ? Masks::translated : Masks::plain) &&
        masks == Masks::translated) {
        start_sharing();
    }
    return masks == Masks::translated;
}

} // namespace

void take_faults_with(FaultHandler handler) {
    runtimes_handler = handler;
    if (!handler) return;
    sci_debug_takes_faults();
    masks = Masks::translated;
    start_sharing();
    sigset_t inherited{};
    set_kernels_mask(SIG_SETMASK, nullptr, &inherited);
    if (sigismember(&inherited, SIGSEGV)) hide_segv(inherited);
    set_kernels_mask(SIG_SETMASK, &inherited, nullptr);
}

bool takes_faults() { return runtimes_handler != nullptr; }

void act_on_epoch_signal() {
    if (const FaultHandler handler = runtimes_handler) handler({.need = Access::none});
}

bool send_epoch_signal(int process, int thread) {
    const siginfo_t info{.si_signo = SIGSEGV, .si_code = kEpochSignalCode};
    return syscall(SYS_rt_tgsigqueueinfo, process, thread, SIGSEGV, &info) == 0;
}

bool exchange_programs_segv_action(const struct sigaction* wanted, struct sigaction* previous) {
    if (owner == 0 || owner != getpid()) return false;
    struct sigaction action {}; // the caller's may lie in shared memory
    if (wanted) action = *wanted;
    {
        const AllSignalsBlocked blocked;
        const std::scoped_lock guard(latch);
        action = wanted ? std::exchange(programs_action, action) : programs_action;
        if (wanted) install_handler();
    }
    if (previous) *previous = action;
    return true;
}

void hide_segv(sigset_t& mask) {
    const bool has_segv = sigismember(&mask, SIGSEGV);
    if ((!has_segv && !sigismember(&mask, kProxySignal)) || !masks_are_translated()) return;
    sigdelset(&mask, SIGSEGV);
    (has_segv ? sigaddset : sigdelset)(&mask, kProxySignal);
}

void restore_segv(sigset_t& mask) {
    if (masks == Masks::translated && sigismember(&mask, kProxySignal)) sigaddset(&mask, SIGSEGV);
}

int restore_segv(int signal) {
    return masks == Masks::translated && signal == kProxySignal ? SIGSEGV : signal;
}

} // namespace yasmin::runtime
