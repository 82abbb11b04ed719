#pragma once

#include "runtime/deadlock/summary.hpp"
#include "runtime/ipc/network.hpp"
#include "runtime/ipc/post_handler.hpp"

namespace yasmin::runtime {

class WatchedWait;

/// The one way in which a rank's thread waits: it polls, serving the network meanwhile, then offers its
/// processor to others, and then sleeps. A wait in a collective call, or for room to post, runs posted calls.
class Waiter {
public:
    struct WaitOptions {
        Queue* queue = nullptr;            // the one that the wait depends on, beside the main one
        EventCount* event_count = nullptr; // notified when the wait is over; the rank's own if null
        bool unannounced = false; // the wait may end with no notification, so sleep only in short naps
        bool cancellable = false; // the wait is a cancellation point
        bool for_server = false;  // it is ended by this host's server, so it yields, and does not poll
        Time deadline = kNever;
        deadlock::Awaited awaited; // if the wait could be part of a deadlock
    };

    Waiter(ControlBlock& control_block, const Job& job) : control_block_(control_block), job_(job) {}

    void serve(Network* network) { network_ = network; }
    void handle_posts(PostHandler* posts) { posts_ = posts; }
    PostHandler* posts() const { return posts_; }
    /// Call once every local rank has added its processors to the control block.
    void count_processors() { crowded_ = job_.local_size > control_block_.processor_count(); }

    /// False if the deadline came first.
    template <class Done>
    bool until(const Done& done, const WaitOptions& options) {
        return done() || wait(done, options);
    }
    template <class Done>
    void until(const Done& done) {
        until(done, {});
    }

    /// Waits until the operations that `pending` counts have ended.
    void finish(const Pending& pending, Queue& queue) {
        until([&] { return pending.load(std::memory_order_acquire) == 0; }, {.queue = &queue});
    }

    /// Starts an operation on `queue`, and waits only if too much is under way.
    template <class Operation>
    [[gnu::always_inline]] void start(Queue& queue, const Operation& operation) {
        if (!queue.start(operation)) until([&] { return queue.has_room(); }, {.queue = &queue});
    }

    /// For a program that polls in a loop of its own: what a wait would do between two looks.
    void poll_once();

    /// Waits until every one-sided operation on `queue` has taken effect.
    void drain(Queue& queue);

    /// Whether the host has more ranks than processors, so that spinning only delays whoever is awaited.
    bool crowded() const { return crowded_; }

private:
    bool wait(FunctionRef<bool()> done, const WaitOptions& options);
    bool run_posts_until(FunctionRef<bool()> done, WaitOptions options);
    bool poll_until(FunctionRef<bool()> done, const WaitOptions& options);
    void sleep(WatchedWait& wait, FunctionRef<bool()> done, Time deadline);

    ControlBlock& control_block_;
    const Job& job_;
    Network* network_ = nullptr;
    PostHandler* posts_ = nullptr;
    bool crowded_ = true;
};

} // namespace yasmin::runtime
