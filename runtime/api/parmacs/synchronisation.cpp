// PARMACS's locks, barriers, pauses and subscripts, in terms of the library's mutex and condition variable.
#include "runtime/api/parmacs/worker_pool.hpp"
#include "runtime/api/sci/boundary.hpp"
#include "runtime/include/yasmin_parmacs.h"

using namespace yasmin::runtime;
using yasmin::parmacs::WorkerPool;

namespace {

template <class Object>
Object* shared(sci_parmacs_ref_t object) {
    const WorkerPool* pool = WorkerPool::if_running();
    if (!pool) WorkerPool::abort_without_pool("a synchronisation macro");
    if (!object) abort_job("a synchronisation macro was given NULL; allocate its object with G_MALLOC first");
    return static_cast<Object*>(pool->shared_address_of(object));
}

/// A macro cannot return an error, whatever YASMIN_ERRORS says.
void require_ok(const char* macro, int code) {
    if (code != SCI_OK) abort_job(fmt::format("{}: {}", macro, sci_last_error()));
}

/// A barrier, a pause or a source of subscripts.
struct Monitor {
    sci_mutex_t mutex;
    sci_cond_t changed;
    std::uint32_t arrived, round; // a pause is set while these differ: `round` counts the times that it was
    long next;

    void lock() { require_ok("a barrier or pause", sci_mutex_lock(&mutex)); }
    void unlock() { sci_mutex_unlock(&mutex); }
    void wait() { sci_cond_wait(&changed, &mutex); }

    /// With the mutex held.
    void barrier(long count) {
        const std::uint32_t own_round = round;
        if (++arrived >= count) {
            next = arrived = 0;
            ++round;
            sci_cond_broadcast(&changed);
        }
        while (round == own_round) wait();
    }
};
static_assert(sizeof(Monitor) <= sizeof(sci_parmacs_object_t) &&
              sizeof(sci_mutex_t) == sizeof(sci_parmacs_word_t));

/// What the thread's last WAITPAUSE saw. Its CLEARPAUSE clears no more, so a SETPAUSE between the two is not
/// lost.
thread_local struct {
    const Monitor* pause;
    std::uint32_t round;
} last_awaited;

} // namespace

void sci_parmacs_init(sci_parmacs_ref_t object, size_t size) { std::memset(shared<void>(object), 0, size); }

void sci_parmacs_lock(sci_parmacs_ref_t lock) {
    check_or_die("LOCK", [&](Runtime& runtime) { runtime.locks.lock(shared<void>(lock), Access::write); });
}

void sci_parmacs_unlock(sci_parmacs_ref_t lock) {
    check_or_die("UNLOCK", [&](Runtime& runtime) {
        runtime.rma.complete();
        runtime.locks.unlock(shared<void>(lock));
    });
}

void sci_parmacs_wait(sci_parmacs_ref_t condition, sci_parmacs_ref_t lock) {
    check_or_die("CONDVARWAIT", [&](Runtime& runtime) {
        runtime.await_signal(shared<void>(condition), shared<void>(lock), kNever);
    });
}

void sci_parmacs_signal(sci_parmacs_ref_t condition, int all) {
    require_ok("CONDVARSIGNAL", (all ? sci_cond_broadcast : sci_cond_signal)(shared<sci_cond_t>(condition)));
}

void sci_parmacs_barrier(sci_parmacs_ref_t barrier, long count) {
    Monitor& monitor = *shared<Monitor>(barrier);
    check_or_die("BARRIER", [&](Runtime&) {
        if (WorkerPool::if_running()->team_barrier(count)) return;
        const std::scoped_lock guard(monitor);
        monitor.barrier(count);
    });
}

void sci_parmacs_set_pause(sci_parmacs_ref_t pause) {
    Monitor& monitor = *shared<Monitor>(pause);
    const std::scoped_lock guard(monitor);
    ++monitor.round;
    sci_cond_broadcast(&monitor.changed);
}

void sci_parmacs_wait_pause(sci_parmacs_ref_t pause) {
    Monitor& monitor = *shared<Monitor>(pause);
    const std::scoped_lock guard(monitor);
    while (monitor.arrived == monitor.round) monitor.wait();
    last_awaited = {&monitor, monitor.round};
}

void sci_parmacs_clear_pause(sci_parmacs_ref_t pause) {
    Monitor& monitor = *shared<Monitor>(pause);
    const std::scoped_lock guard(monitor);
    const std::uint32_t seen =
        std::exchange(last_awaited.pause, nullptr) == &monitor ? last_awaited.round : monitor.round;
    if (static_cast<std::int32_t>(seen - monitor.arrived) > 0) monitor.arrived = seen;
}

long sci_parmacs_next_subscript(sci_parmacs_ref_t subscripts, long last, long count) {
    Monitor& monitor = *shared<Monitor>(subscripts);
    const std::scoped_lock guard(monitor);
    if (monitor.next <= last) return monitor.next++;
    monitor.barrier(count);
    return -1;
}

void sci_parmacs_fence() { require_ok("a fence", sci_flush()); }
