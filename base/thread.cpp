#include "base/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <system_error>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"

namespace yasmin {

std::thread start_thread(std::function<void()> task) try {
    const AllSignalsBlocked blocked;
    return std::thread(std::move(task));
} catch (const std::system_error& error) {
    fail("cannot start a thread: {}", spawn_error_text(error.code().value()));
}

void fix_thread_stack_size() {
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, 2 << 20);
    ::pthread_setattr_default_np(&attributes);
    ::pthread_attr_destroy(&attributes);
}

void ask_for_short_slices() {
    constexpr std::uint64_t kResetOnFork = 1;
    struct {
        std::uint32_t size = sizeof *this, policy = SCHED_OTHER;
        std::uint64_t flags = kResetOnFork;
        std::int32_t nice = ::getpriority(PRIO_PROCESS, 0);
        std::uint32_t priority = 0;
        std::uint64_t slice_ns = 100'000, deadline = 0, period = 0;
    } attributes;
    // A policy or a raised priority that the user chose must stay, and must reach the children.
    if (::sched_getscheduler(0) != SCHED_OTHER || attributes.nice < 0) return;
    ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

} // namespace yasmin
