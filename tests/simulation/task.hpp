#pragma once

#include <coroutine>
#include <utility>

namespace yasmin::runtime::simulation {

/// A coroutine that starts when it is awaited, or with `start`. An exception leaves through whoever resumed
/// it.
class [[nodiscard]] Task {
public:
    struct promise_type {
        struct Return : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> done) noexcept {
                return done.promise().caller;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        Return final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { throw; }

        std::coroutine_handle<> caller = std::noop_coroutine();
    };

    Task() = default;
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&& other) noexcept { return std::swap(handle_, other.handle_), *this; }
    ~Task() {
        if (handle_) handle_.destroy();
    }

    std::coroutine_handle<> start() const { return handle_; }
    bool is_done() const { return handle_.done(); }

    bool await_ready() const { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
        handle_.promise().caller = caller;
        return handle_;
    }
    void await_resume() const {}

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

} // namespace yasmin::runtime::simulation
