#pragma once

#include <list>
#include <mutex>

#include "runtime/ipc/server_connection.hpp"
#include "runtime/support/cancellation.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

class Network;

/// An endpoint that any thread may use. Small operations in quick succession share a packet; a lone one
/// leaves at once, and the network's thread sends whatever is left behind.
class Queue {
public:
    Queue(Network& network, std::unique_ptr<Endpoint> endpoint)
        : network_(network), endpoint_(std::move(endpoint)) {}

    /// Runs `operation` on the endpoint, for a caller that will not wait for it.
    /// False means that the queue is congested, and the caller should wait until it `has_room`.
    template <class Operation>
    [[nodiscard, gnu::always_inline]] bool start(const Operation& operation) {
        const std::scoped_lock guard(latch_);
        const bool first = endpoint_->unflushed() == 0;
        operation(*endpoint_);
        return (!first && endpoint_->unflushed() < kBatch) || flush_or_batch(first);
    }

    /// Runs `operation` on the endpoint, and sends at once.
    template <class Operation>
    void send(const Operation& operation) {
        const NoCancellation no_cancellation;
        const std::scoped_lock guard(latch_);
        operation(*endpoint_);
        endpoint_->flush();
        last_flush_ = {};
    }

    /// Restores the order among loose transfers, and never waits.
    void fence() { endpoint_->fence(); }

    bool has_room();
    std::size_t backlog(Node node);

private:
    friend class Network;
    static constexpr std::size_t kBatch = 60 << 10;

    bool flush_or_batch(bool first);
    /// Sends what is queued and handles what has arrived, unless another thread is at it.
    /// Tells whether anything came. Unless `thoroughly`, most calls are only quick polls.
    bool progress(bool thoroughly);

    Network& network_;
    Latch latch_;
    std::unique_ptr<Endpoint> endpoint_;
    Time last_flush_{};
    unsigned quick_polls_ = 0;
};

/// A rank's queues, and the thread that makes progress on them whenever the program's threads do not.
class Network {
public:
    /// `event_count` is notified after anything has arrived.
    Network(std::unique_ptr<Endpoint> endpoint, EventCount& event_count);
    ~Network() { close(); }

    /// Stops the thread, and closes every endpoint in good order.
    void close();

    /// The queue that other nodes reach, and the only one that carries messages.
    Queue& main() { return *main_; }
    /// A further one, which lasts as long as the network.
    Queue& open_queue();

    /// A thread that waits polls for itself, which is quicker than being woken. It calls this each turn,
    /// and the network's thread keeps out of its way.
    bool progress(Queue* queue, bool thoroughly, bool also_main);
    /// That thread is about to sleep.
    void hand_over();

    /// Whether every one-sided operation so far is known to have taken effect. If not, it asks the targets,
    /// and does not wait for them. For one thread at a time.
    bool is_drained();

private:
    friend class Queue;

    void run_progress_thread();
    bool progress_all(bool& left_behind);
    void start_ticking();
    void tick_soon();
    void schedule_tick(Time now, unsigned put_off);
    void put_off_tick();
    void sleep_until_tick(unsigned put_off);
    void sleep_until_needed();
    std::vector<Queue*> all_queues();

    EventCount& event_count_;
    std::mutex queues_mutex_;
    std::list<Queue> queues_;
    Queue* main_;
    Fd wake_;
    alignas(kCacheLine) std::atomic<bool> progressed_ = false, ticking_ = false, stopping_ = false;
    std::thread thread_;
    Fd tick_timer_;
    Latch tick_latch_;
    std::atomic<Time> tick_due_{};
    std::atomic<unsigned> ticks_put_off_ = 0; // times in a row
    std::atomic<bool> has_one_queue_ = true;
    Pending undrained_ = 0;
};

} // namespace yasmin::runtime
