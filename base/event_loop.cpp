#include "base/event_loop.hpp"

#include <unistd.h>
#include <uv.h>

#include <exception>
#include <mutex>
#include <vector>

#include "base/error.hpp"

namespace yasmin {

struct EventLoop::State {
    uv_loop_t loop;
    uv_async_t wakeup;
    std::mutex mutex;
    std::vector<std::function<void()>> posted;
    std::exception_ptr failure;
};

/// Lives until libuv has closed it, so its callback outlives an owner that the callback destroys.
struct detail::Handle {
    uv_any_handle uv;
    std::function<void()> callback;
    FdWatch::Callback on_ready;
    int events = 0;
};

namespace {

using detail::Handle;

void check(int result, const char* what) {
    if (result < 0) fail("{}: {}", what, uv_strerror(result));
}

/// Exceptions must not unwind through libuv.
template <class Task>
void guarded(uv_loop_t* loop, const Task& task) {
    try {
        task();
    } catch (...) {
        auto& state = *static_cast<EventLoop::State*>(loop->data);
        if (!state.failure) state.failure = std::current_exception();
        uv_stop(loop);
    }
}

template <class Uv>
void dispatch(Uv* uv) {
    guarded(uv->loop, static_cast<Handle*>(uv->data)->callback);
}

template <class Init>
detail::HandlePtr make_handle(std::function<void()> callback, const Init& init) {
    auto handle = std::make_unique<Handle>();
    check(init(handle->uv), "cannot watch for events");
    handle->uv.handle.data = handle.get();
    handle->callback = std::move(callback);
    return detail::HandlePtr(handle.release());
}

void on_poll(uv_poll_t* poll, int status, int events) {
    Handle& handle = *static_cast<Handle*>(poll->data);
    if (status < 0) { // libuv stops a watch on an error; the owner learns of it by reading or writing
        events = handle.events;
        uv_poll_start(poll, events, on_poll);
    }
    guarded(poll->loop, [&] { handle.on_ready(events & UV_READABLE, events & UV_WRITABLE); });
}

void run_posted(uv_async_t* wakeup) {
    auto& state = *static_cast<EventLoop::State*>(wakeup->loop->data);
    std::vector<std::function<void()>> tasks;
    {
        const std::lock_guard lock(state.mutex);
        tasks.swap(state.posted);
    }
    for (const auto& task : tasks) guarded(wakeup->loop, task);
}

} // namespace

void detail::CloseHandle::operator()(Handle* handle) const {
    uv_close(&handle->uv.handle, [](uv_handle_t* closed) { delete static_cast<Handle*>(closed->data); });
}

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
    check(uv_loop_init(&state_->loop), "cannot create an event loop");
    state_->loop.data = state_.get();
    check(uv_async_init(&state_->loop, &state_->wakeup, run_posted), "cannot create an event loop");
}

EventLoop::~EventLoop() {
    state_->posted.clear();
    uv_close(reinterpret_cast<uv_handle_t*>(&state_->wakeup), nullptr);
    for (int pass = 0; pass < 2; ++pass) uv_run(&state_->loop, UV_RUN_NOWAIT); // a pending stop eats one
    uv_loop_close(&state_->loop);
}

void EventLoop::run() {
    uv_run(&state_->loop, UV_RUN_DEFAULT);
    if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
}

void EventLoop::stop() { uv_stop(&state_->loop); }

void EventLoop::post(std::function<void()> task) {
    const std::lock_guard lock(state_->mutex);
    state_->posted.push_back(std::move(task));
    uv_async_send(&state_->wakeup);
}

Millis EventLoop::now() { return Millis(uv_hrtime() / 1'000'000); }

FdWatch::FdWatch(EventLoop& loop, int fd, Callback callback)
    : handle_(make_handle({}, [&](auto& uv) { return uv_poll_init(&loop.state().loop, &uv.poll, fd); })) {
    handle_->on_ready = std::move(callback);
    want(true, false);
}

void FdWatch::want(bool read, bool write) {
    const int events = (read ? UV_READABLE : 0) | (write ? UV_WRITABLE : 0);
    if (events == std::exchange(handle_->events, events)) return;
    check(uv_poll_start(&handle_->uv.poll, events, on_poll), "cannot watch a descriptor");
}

Timer::Timer(EventLoop& loop, std::function<void()> callback)
    : handle_(make_handle(std::move(callback),
                          [&](auto& uv) { return uv_timer_init(&loop.state().loop, &uv.timer); })) {}

void Timer::once(Millis delay) {
    uv_update_time(handle_->uv.timer.loop);
    uv_timer_start(&handle_->uv.timer, dispatch, std::max(delay, Millis(0)).count(), 0);
}

void Timer::every(Millis period) {
    uv_update_time(handle_->uv.timer.loop);
    uv_timer_start(&handle_->uv.timer, dispatch, period.count(), period.count());
}

void Timer::stop() { uv_timer_stop(&handle_->uv.timer); }

bool Timer::running() const { return handle_ && uv_is_active(&handle_->uv.handle); }

SignalWatch::SignalWatch(EventLoop& loop, const sigset_t& signals, Callback callback)
    : callback_(std::move(callback)),
      descriptor_(checked(::signalfd(-1, &signals, SFD_CLOEXEC), "cannot handle signals")),
      watch_(loop, descriptor_.get(), [this](bool, bool) { read_one(); }) {
    ::pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
}

SignalWatch::~SignalWatch() { ::pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr); }

void SignalWatch::drain() {
    while (read_one()) continue;
}

bool SignalWatch::read_one() {
    signalfd_siginfo signal{};
    if (::read(descriptor_.get(), &signal, sizeof signal) != sizeof signal) return false;
    callback_(signal);
    return true;
}

// An idle handle: while one is active the loop does not sleep, wherever in a turn it was started.
Deferred::Deferred(EventLoop& loop, std::function<void()> callback)
    : handle_(make_handle(std::move(callback),
                          [&](auto& uv) { return uv_idle_init(&loop.state().loop, &uv.idle); })) {}

void Deferred::arm() {
    uv_idle_start(&handle_->uv.idle, [](uv_idle_t* idle) {
        uv_idle_stop(idle);
        dispatch(idle);
    });
}

} // namespace yasmin
