/* Preloaded into ranks: holds a thread that has crashed until its stack is read, and then lets it die of
 * the very same signal. It makes system calls directly, because the program may wrap the C library's. */
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "crash_event.h"

/* The C library's sigaction, by a name that nobody wraps. */
int __sigaction(int signal, const struct sigaction* wanted, struct sigaction* previous);

static struct sockaddr_un agent = {.sun_family = AF_UNIX};
static size_t name_size;
static char spare_stack[256 << 10]; /* for when the main thread's has overflowed */

/* AddressSanitizer would otherwise refuse to run behind a preloaded library. */
__attribute__((visibility("default"))) const char* __asan_default_options(void) {
    return "verify_asan_link_order=0";
}

static uint64_t instruction_of(const ucontext_t* context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

static uint64_t stack_pointer_of(const ucontext_t* context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    (void)context;
    return 0;
#endif
}

/* No stack can be unwound from where no code is, so a call through a bad pointer is shown as not yet made. */
static void step_back_from(uint64_t bad_address, ucontext_t* context) {
#if defined(__x86_64__)
    greg_t* registers = context->uc_mcontext.gregs;
    if ((uint64_t)registers[REG_RIP] != bad_address) return;
    registers[REG_RIP] = *(const greg_t*)registers[REG_RSP] - 1;
    registers[REG_RSP] += sizeof(greg_t);
#else
    (void)bad_address;
    (void)context;
#endif
}

static void await_agent(const struct CrashEvent* event) {
    const long connection = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct ucred peer;
    socklen_t size = sizeof peer;
    char byte;
    if (syscall(SYS_connect, connection, &agent, offsetof(struct sockaddr_un, sun_path) + 1 + name_size) ==
            0 &&
        syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == (uid_t)syscall(SYS_geteuid) &&
        syscall(SYS_sendto, connection, event, sizeof *event, MSG_NOSIGNAL, NULL, 0) > 0) {
        while (syscall(SYS_read, connection, &byte, 1) < 0 && errno == EINTR) continue;
    }
    syscall(SYS_close, connection);
}

static void on_crash(int signal, siginfo_t* info, void* opaque) {
    ucontext_t* context = opaque;
    mcontext_t registers;
    if (context) {
        registers = context->uc_mcontext;
        step_back_from(info && signal == SIGSEGV ? (uintptr_t)info->si_addr : 0, context);
    }
    const struct CrashEvent event = {
        (int32_t)syscall(SYS_gettid),          signal,
        info ? info->si_code : SI_USER,        info ? (uintptr_t)info->si_addr : 0,
        context ? instruction_of(context) : 0, context ? stack_pointer_of(context) : 0};
    await_agent(&event);
    if (context) context->uc_mcontext = registers;
    static const struct sigaction fatal;
    __sigaction(signal, &fatal, NULL);
    /* It arrives on return, with the registers as they were. */
    if (syscall(SYS_rt_tgsigqueueinfo, syscall(SYS_getpid), event.thread, signal, info) < 0)
        syscall(SYS_tkill, event.thread, signal);
}

static const char* socket_name(void) {
    for (char** variable = environ; variable && *variable; ++variable) {
        const char *text = *variable, *wanted = CRASH_SOCKET_VARIABLE "=";
        while (*wanted && *text == *wanted) ++text, ++wanted;
        if (!*wanted) return text;
    }
    return NULL;
}

__attribute__((constructor(101))) static void install(void) {
    const char* name = socket_name();
    if (!name) return;
    const int programs_errno = errno;
    for (; name[name_size] && name_size + 1 < sizeof agent.sun_path; ++name_size)
        agent.sun_path[name_size + 1] = name[name_size];

    /* A rank has this from its agent, but does not hand it down to its children. */
    long agents_id = 0;
    while (*name >= '0' && *name <= '9') agents_id = agents_id * 10 + (*name++ - '0');
    syscall(SYS_prctl, PR_SET_PTRACER, agents_id, 0, 0, 0);

    const stack_t spare = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    stack_t earlier_stack;
    if (syscall(SYS_sigaltstack, &spare, &earlier_stack) == 0 && !(earlier_stack.ss_flags & SS_DISABLE))
        syscall(SYS_sigaltstack, &earlier_stack, NULL);

    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK}, earlier;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; ++i) {
        if (__sigaction(signals[i], &action, &earlier) == 0 && earlier.sa_handler != SIG_DFL)
            __sigaction(signals[i], &earlier, NULL);
    }
    errno = programs_errno;
}
