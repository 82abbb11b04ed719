#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

[[gnu::always_inline]] inline void require_lock(const void* address, const char* noun = "lock") {
    require(address != nullptr, "the {} is NULL", noun);
    require(reinterpret_cast<std::uintptr_t>(address) % SegmentPlan::kLockSize == 0,
            "the {} at {} is not aligned to 8 bytes; keep it out of packed structs", noun, address);
}

Time after(double seconds) {
    constexpr double kAsGoodAsNever = 1e9;
    if (seconds > kAsGoodAsNever) return kNever;
    return Clock::now() +
           std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds > 0 ? seconds : 0));
}

int acquire(const char* call, void* lock, Access access, Time deadline) {
    bool taken = false;
    const int code = guarded(call, [&](Runtime& runtime) {
        require_lock(lock);
        if (deadline != Locks::kAtOnce) refuse_in_posted_function();
        taken = runtime.locks.lock(lock, access, deadline);
    });
    return code || taken ? code : deadline == Locks::kAtOnce ? SCI_ERR_BUSY : SCI_ERR_TIMEOUT;
}

int unlock(const char* call, void* lock) {
    return guarded(call, [&](Runtime& runtime) {
        require_lock(lock);
        runtime.rma.complete();
        runtime.locks.unlock(lock);
    });
}

int await_signal(const char* call, void* condition, void* mutex, Time deadline) {
    bool signalled = false;
    const int code = guarded(call, [&](Runtime& runtime) {
        require_lock(condition, "condition variable");
        require_lock(mutex, "mutex");
        signalled = runtime.await_signal(condition, mutex, deadline);
    });
    return code || signalled ? code : SCI_ERR_TIMEOUT;
}

int signal(const char* call, void* condition, bool all) {
    return guarded(call, [&](Runtime& runtime) {
        require_lock(condition, "condition variable");
        runtime.locks.signal(condition, all);
    });
}

} // namespace

int sci_mutex_lock(sci_mutex_t* mutex) { return acquire(__func__, mutex, Access::write, kNever); }
int sci_mutex_trylock(sci_mutex_t* mutex) { return acquire(__func__, mutex, Access::write, Locks::kAtOnce); }
int sci_mutex_timedlock(sci_mutex_t* mutex, double seconds) {
    return acquire(__func__, mutex, Access::write, after(seconds));
}
int sci_mutex_unlock(sci_mutex_t* mutex) { return unlock(__func__, mutex); }

int sci_rwlock_rdlock(sci_rwlock_t* lock) { return acquire(__func__, lock, Access::read, kNever); }
int sci_rwlock_tryrdlock(sci_rwlock_t* lock) { return acquire(__func__, lock, Access::read, Locks::kAtOnce); }
int sci_rwlock_timedrdlock(sci_rwlock_t* lock, double seconds) {
    return acquire(__func__, lock, Access::read, after(seconds));
}
int sci_rwlock_wrlock(sci_rwlock_t* lock) { return acquire(__func__, lock, Access::write, kNever); }
int sci_rwlock_trywrlock(sci_rwlock_t* lock) {
    return acquire(__func__, lock, Access::write, Locks::kAtOnce);
}
int sci_rwlock_timedwrlock(sci_rwlock_t* lock, double seconds) {
    return acquire(__func__, lock, Access::write, after(seconds));
}
int sci_rwlock_unlock(sci_rwlock_t* lock) { return unlock(__func__, lock); }

int sci_cond_wait(sci_cond_t* cond, sci_mutex_t* mutex) {
    return await_signal(__func__, cond, mutex, kNever);
}
int sci_cond_timedwait(sci_cond_t* cond, sci_mutex_t* mutex, double seconds) {
    return await_signal(__func__, cond, mutex, after(seconds));
}
int sci_cond_signal(sci_cond_t* cond) { return signal(__func__, cond, false); }
int sci_cond_broadcast(sci_cond_t* cond) { return signal(__func__, cond, true); }
