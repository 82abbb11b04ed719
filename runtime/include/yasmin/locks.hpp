// Part of yasmin.hpp: locks and condition variables.
#ifndef YASMIN_LOCKS_HPP
#define YASMIN_LOCKS_HPP

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "error.hpp"

namespace yasmin {
inline namespace v0 {

namespace detail {

/// False if the call gave up on a lock or a wait.
template <class Call>
bool succeeded(const Call& call) {
    const int result = returning(call);
    return result != SCI_ERR_BUSY && result != SCI_ERR_TIMEOUT && checked(result) == SCI_OK;
}

template <class Clock, class Duration>
double seconds_until(std::chrono::time_point<Clock, Duration> deadline) {
    using Seconds = std::chrono::duration<double>;
    return (Seconds(deadline.time_since_epoch()) - Seconds(Clock::now().time_since_epoch())).count();
}

} // namespace detail

/// Like std::timed_mutex. This and the next two lie in shared memory, where zeroes are ready to use.
class Mutex {
public:
    Mutex() = default;
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;

    void lock() {
        detail::checked([&] { return sci_mutex_lock(&mutex_); });
    }
    bool try_lock() {
        return detail::succeeded([&] { return sci_mutex_trylock(&mutex_); });
    }
    bool try_lock_for(std::chrono::duration<double> time) {
        return detail::succeeded([&] { return sci_mutex_timedlock(&mutex_, time.count()); });
    }
    template <class Time>
    bool try_lock_until(const Time& deadline) {
        return detail::succeeded(
            [&] { return sci_mutex_timedlock(&mutex_, detail::seconds_until(deadline)); });
    }
    void unlock() { sci_mutex_unlock(&mutex_); }
    sci_mutex_t* native_handle() { return &mutex_; }

private:
    sci_mutex_t mutex_{};
};

/// Like std::shared_timed_mutex.
class SharedMutex {
public:
    SharedMutex() = default;
    SharedMutex(const SharedMutex&) = delete;
    SharedMutex& operator=(const SharedMutex&) = delete;

    void lock() {
        detail::checked([&] { return sci_rwlock_wrlock(&lock_); });
    }
    bool try_lock() {
        return detail::succeeded([&] { return sci_rwlock_trywrlock(&lock_); });
    }
    bool try_lock_for(std::chrono::duration<double> time) {
        return detail::succeeded([&] { return sci_rwlock_timedwrlock(&lock_, time.count()); });
    }
    template <class Time>
    bool try_lock_until(const Time& deadline) {
        return detail::succeeded(
            [&] { return sci_rwlock_timedwrlock(&lock_, detail::seconds_until(deadline)); });
    }
    void unlock() { sci_rwlock_unlock(&lock_); }

    void lock_shared() {
        detail::checked([&] { return sci_rwlock_rdlock(&lock_); });
    }
    bool try_lock_shared() {
        return detail::succeeded([&] { return sci_rwlock_tryrdlock(&lock_); });
    }
    bool try_lock_shared_for(std::chrono::duration<double> time) {
        return detail::succeeded([&] { return sci_rwlock_timedrdlock(&lock_, time.count()); });
    }
    template <class Time>
    bool try_lock_shared_until(const Time& deadline) {
        return detail::succeeded(
            [&] { return sci_rwlock_timedrdlock(&lock_, detail::seconds_until(deadline)); });
    }
    void unlock_shared() { unlock(); }
    sci_rwlock_t* native_handle() { return &lock_; }

private:
    sci_rwlock_t lock_{};
};

/// Like std::condition_variable.
class ConditionVariable {
public:
    using Lock = std::unique_lock<Mutex>;

    ConditionVariable() = default;
    ConditionVariable(const ConditionVariable&) = delete;
    ConditionVariable& operator=(const ConditionVariable&) = delete;

    void notify_one() {
        detail::checked([&] { return sci_cond_signal(&condition_); });
    }
    void notify_all() {
        detail::checked([&] { return sci_cond_broadcast(&condition_); });
    }

    void wait(Lock& lock) {
        detail::checked([&] { return sci_cond_wait(&condition_, lock.mutex()->native_handle()); });
    }
    template <class Done>
    void wait(Lock& lock, Done done) {
        while (!done()) wait(lock);
    }
    template <class Time>
    std::cv_status wait_until(Lock& lock, const Time& deadline) {
        const double seconds = detail::seconds_until(deadline);
        const auto call = [&] {
            return sci_cond_timedwait(&condition_, lock.mutex()->native_handle(), seconds);
        };
        return detail::succeeded(call) ? std::cv_status::no_timeout : std::cv_status::timeout;
    }
    template <class Time, class Done>
    bool wait_until(Lock& lock, const Time& deadline, Done done) {
        while (!done()) {
            if (wait_until(lock, deadline) == std::cv_status::timeout) return done();
        }
        return true;
    }
    template <class... Done>
    auto wait_for(Lock& lock, std::chrono::duration<double> time, Done... done) {
        return wait_until(lock, std::chrono::steady_clock::now() + time, std::move(done)...);
    }

private:
    sci_cond_t condition_{};
};

} // namespace v0
} // namespace yasmin

#endif
