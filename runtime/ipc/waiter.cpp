#include "runtime/ipc/waiter.hpp"

#include <optional>

#include "runtime/ipc/wait_monitor.hpp"
#include "runtime/profile/probes.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/cancellation.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

// Turns between two yields: a few microseconds' worth of loads, or of system calls.
constexpr unsigned kSpinsOnMemory = 256, kSpinsOnNetwork = 8;
// A wait for another host's rank has less need to let this host's server run.
constexpr unsigned kSpinsOnRemoteRank = 16;
constexpr Duration kShortestNap = 20us, kLongestNap = 1ms;

} // namespace

bool Waiter::wait(FunctionRef<bool()> done, const WaitOptions& options) {
    using enum deadlock::Awaited::Kind;
    const auto kind = options.awaited.kind;
    if (kind == nothing || !posts_) return poll_until(done, options);
    refuse_in_posted_function();
    if (kind != room) posts_->flush_own(); // the wait may be for their effect
    return kind == collective || kind == room ? run_posts_until(done, options) : poll_until(done, options);
}

/// The functions run between waits, so that the deadlock detector sees this thread run.
bool Waiter::run_posts_until(FunctionRef<bool()> done, WaitOptions options) {
    while (true) {
        const bool was_idle = posts_->is_idle();
        if (!was_idle) posts_->progress();
        options.unannounced = !was_idle;
        bool is_done = false;
        const auto has_news = [&] {
            return (is_done = done()) || posts_->is_idle() != was_idle ||
                   (!was_idle && posts_->can_progress());
        };
        poll_until(has_news, options);
        if (is_done) return true;
    }
}

bool Waiter::poll_until(FunctionRef<bool()> done, const WaitOptions& options) {
    const profile::Wait profiled(options.unannounced ? profile::Activity::flag
                                                     : profile::Activity::completion);
    const unsigned on_network = options.queue || options.unannounced ? kSpinsOnRemoteRank : kSpinsOnNetwork;
    const unsigned spins = crowded_ || options.for_server ? 1 : network_ ? on_network : kSpinsOnMemory;
    const bool polls_network = network_ && !options.for_server;
    const auto expired = [&] { return options.deadline != kNever && Clock::now() >= options.deadline; };
    std::optional<WatchedWait> watched; // from the first sleep on
    SpinBudget spin_budget(settings().spin);
    const auto spin = [&] {
        std::optional<NoCancellation> no_cancellation;
        if (polls_network) no_cancellation.emplace();
        for (unsigned turn = 1; turn <= spins; ++turn) {
            if (!polls_network) {
                relax_cpu();
            } else if (network_->progress(options.queue, crowded_, turn == spins)) {
                spin_budget.renew();
            }
            if (done()) return true;
        }
        return false;
    };
    for (Duration nap = kShortestNap;; nap = std::min(2 * nap, kLongestNap)) {
        do {
            if (spin()) return true;
            if (expired()) return false;
            if (options.cancellable) pthread_testcancel();
        } while (spin_budget.yield() && !done());
        if (done()) return true;
        if (!watched) {
            watched.emplace(
                options.deadline == kNever ? options.awaited : deadlock::Awaited(),
                options.event_count ? *options.event_count : control_block_.event_count(job_.local_rank()),
                options.cancellable);
        }
        sleep(*watched, done,
              options.unannounced ? std::min(options.deadline, Clock::now() + nap) : options.deadline);
        if (done()) return true;
    }
}

void Waiter::sleep(WatchedWait& wait, FunctionRef<bool()> done, Time deadline) {
    if (network_) network_->hand_over();
    profile::note_sleep();
    ++control_block_.sleepers;
    const AtExit awake{[&] {
        if (--control_block_.sleepers == 0 && control_block_.server_borrows) sched_yield();
    }};
    wait.sleep(done, deadline);
}

void Waiter::poll_once() {
    const NoCancellation no_cancellation;
    if (network_) network_->progress(nullptr, true, true);
    if (crowded_) sched_yield();
}

void Waiter::drain(Queue& queue) {
    Pending pending = 0;
    queue.send([&](Endpoint& endpoint) { endpoint.drain(pending); });
    finish(pending, queue);
}

} // namespace yasmin::runtime
