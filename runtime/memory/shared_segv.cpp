#include "runtime/memory/shared_segv.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <mutex>

#include "base/signals.hpp"
#include "runtime/memory/mprotect.hpp"
#include "runtime/support/futex.hpp"

/// The C library's sigaction, by a name that nobody wraps.
extern "C" int __sigaction(int signal, const struct sigaction* wanted, struct sigaction* previous) noexcept;

/// Places for a debugger's breakpoints: from the first on, SIGSEGV may be a page fault; after the second, the
/// next one is a crash. Their bodies differ, so that the compiler keeps them apart.
extern "C" [[gnu::visibility("protected"), gnu::noinline]] void sci_debug_takes_faults() { asm("nop"); }
extern "C" [[gnu::visibility("protected"), gnu::noinline]] void sci_debug_bad_access() { asm("nop; nop"); }

namespace yasmin::runtime {
namespace {

constexpr int kStandIn = SIGSTKFLT;

enum class Masks { undecided, plain, translated };
std::atomic<Masks> masks = Masks::undecided;

std::atomic<FaultHandler> runtimes_handler = nullptr;
std::atomic<pid_t> sharer = 0; // a child made by vfork has this memory, but handlers of its own
Latch latch;                   // for the next; held only with signals blocked
struct sigaction programs_action;

bool masks_are_translated() {
    if (Masks undecided = Masks::undecided; masks == undecided)
        masks.compare_exchange_strong(undecided, will_use_mprotect() ? Masks::translated : Masks::plain);
    return masks == Masks::translated;
}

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

void pass_on(siginfo_t& info, ucontext_t& context) {
    std::unique_lock guard(latch);
    const struct sigaction action = programs_action;
    if (action.sa_flags & SA_RESETHAND) programs_action.sa_handler = SIG_DFL;
    guard.unlock();

    const bool was_sent = info.si_code <= 0;
    if (was_sent && action.sa_handler == SIG_IGN) return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        (!was_sent && sigismember(&context.uc_sigmask, kStandIn))) {
        sci_debug_bad_access();
        const struct sigaction fatal {};
        __sigaction(SIGSEGV, &fatal, nullptr);
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info); // arrives on return
        return;
    }
    sigset_t mask = action.sa_mask;
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&mask, SIGSEGV);
    stand_in_for_segv(mask);
    sigorset(&mask, &mask, &context.uc_sigmask);
    set_kernels_mask(SIG_SETMASK, &mask, nullptr);
    if (action.sa_flags & SA_SIGINFO) return action.sa_sigaction(SIGSEGV, &info, &context);
    action.sa_handler(SIGSEGV);
}

void on_segv(int, siginfo_t* info, void* opaque) {
    auto& context = *static_cast<ucontext_t*>(opaque);
    const int programs_errno = errno;
    const Fault fault = fault_of(*info, context);
    const bool served =
        info->si_code == SEGV_ACCERR && fault.need != Access::none && runtimes_handler.load()(fault);
    errno = programs_errno;
    if (!served) pass_on(*info, context);
}

/// It runs on the stack that the program's handler asks for, since that may be there to catch an overflow.
void install_handler() {
    struct sigaction action {};
    action.sa_sigaction = on_segv;
    action.sa_flags = SA_SIGINFO | (programs_action.sa_flags & (SA_ONSTACK | SA_RESTART));
    std::memset(&action.sa_mask, 0xff, sizeof action.sa_mask); // the C library's signal for cancelling too
    __sigaction(SIGSEGV, &action, nullptr);
}

} // namespace

void share_segv(FaultHandler handler) {
    sci_debug_takes_faults();
    masks = Masks::translated;
    sigset_t inherited{};
    set_kernels_mask(SIG_SETMASK, nullptr, &inherited);
    if (sigismember(&inherited, SIGSEGV)) stand_in_for_segv(inherited);
    set_kernels_mask(SIG_SETMASK, &inherited, nullptr);

    const AllSignalsBlocked blocked;
    const std::scoped_lock guard(latch);
    runtimes_handler = handler;
    __sigaction(SIGSEGV, nullptr, &programs_action);
    restore_segv(programs_action.sa_mask);
    install_handler();
    sharer = getpid();
}

// Takes no latch: in a forked child, a thread that is gone may have it.
void stop_sharing_segv() {
    if (sharer.exchange(0) != 0) __sigaction(SIGSEGV, &programs_action, nullptr);
}

bool exchange_programs_segv_action(const struct sigaction* wanted, struct sigaction* previous) {
    if (sharer == 0 || sharer != getpid()) return false;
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

void stand_in_for_segv(sigset_t& mask) {
    const bool has_segv = sigismember(&mask, SIGSEGV);
    if ((!has_segv && !sigismember(&mask, kStandIn)) || !masks_are_translated()) return;
    sigdelset(&mask, SIGSEGV);
    (has_segv ? sigaddset : sigdelset)(&mask, kStandIn);
}

void restore_segv(sigset_t& mask) {
    if (masks == Masks::translated && sigismember(&mask, kStandIn)) sigaddset(&mask, SIGSEGV);
}

} // namespace yasmin::runtime
