#pragma once

#include "runtime/dsm/release/barrier_notices.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/task.hpp"

namespace yasmin::runtime::simulation {

/// A thread of a rank. It sleeps until it is really woken, so a lost wake-up is a hang.
class Thread {
public:
    /// What has come for one request id.
    struct Replies {
        int count = 0;
        std::uint64_t result = 0;
        std::vector<std::byte> bytes;
    };

    Thread(Cluster& owner, Rank& own_rank)
        : cluster(owner),
          rank(own_rank),
          host(owner.hosts[own_rank.host]),
          number_(own_rank.threads.size()) {}

    void start(std::function<Task(Thread&)> body);
    bool has_finished() const { return task_.is_done(); }

    // What a program does.

    Task sleep(Duration time);
    /// Faults until the bytes may be accessed, which they then may until the thread next waits.
    Task reach(Place place, std::size_t size, Access need);
    std::byte* bytes_at(Place place) const { return host.segments.at(place.segment).data() + place.offset; }

    /// Sets `locked`.
    Task lock(Place place, Access access, bool trying, Time deadline, bool& locked);
    Task lock(Place place, Access access);
    void unlock(Place place);
    /// Sets `signalled`.
    Task await_signal(Place condition, Place mutex, Time deadline, bool& signalled);
    void signal(Place condition, bool all);
    /// For one thread of each host, which must be the first of the host's first rank.
    Task barrier();

    /// Frees the heap's chunk that starts there, and has it released.
    Task release(Place chunk);

    /// Sends a request with a new id. What was received for the last one is dropped.
    template <class Body>
    void request(Host to, Body body, Bytes payload = {}, bool synchronising = false) {
        replies = {};
        body.id = id_ = (id_ / kMostThreads + 1) * kMostThreads + number_;
        send(to, message_of(body), payload, synchronising);
    }
    Task await(std::function<bool()> done, Time deadline = kNever);
    Task await_replies(int count, Time deadline = kNever);

    // What happens to it.

    static void deliver(Rank& rank, const Message& message, Bytes payload);
    void resume_from(const Fault& fault);
    void wake_if_notified();
    std::optional<Duration> wake_delay() const { return wake_delay_; }

    Cluster& cluster;
    Rank& rank;
    SimulatedHost& host;
    Replies replies;
    /// If set, a signal now and then interrupts the thread's wait at a fault, and this runs as the handler.
    std::function<Task()> signal_handler;
    /// Hears of each fault that has been served, and when it began.
    std::function<void(Time since)> on_fault_served;

private:
    static constexpr int kMostThreads = 16;

    struct Block : std::suspend_always {
        Thread& thread;
        Time deadline;

        void await_suspend(std::coroutine_handle<> point) const { thread.block_at(point, deadline); }
    };
    struct Arrival {
        std::uint64_t barrier;
        std::vector<std::byte> notices;
    };

    /// Until `wake` or the deadline.
    Block block(Time deadline = kNever) { return {{}, *this, deadline}; }
    void block_at(std::coroutine_handle<> point, Time deadline);
    void wake();
    void run_from(std::coroutine_handle<> point, Time woken);
    Task take_fault(Place page, Access need);
    LockWord word_at(Place place) const;
    Host home_of(Place place) const {
        return cluster.plans[place.segment - 1].layout.home_of(place.offset).host;
    }
    void send(Host to, const Message& message, Bytes payload, bool synchronising);

    const int number_;
    std::function<Task(Thread&)> body_;
    Task task_;
    std::coroutine_handle<> blocked_at_;
    std::uint64_t blocks_ = 0;
    std::optional<Duration> wake_delay_;
    std::uintptr_t awaited_address_ = 0;
    bool in_handler_ = false, awaits_message_ = false;
    EventCount* event_count_ = nullptr;
    std::uint32_t prepared_ = 0;
    msg::RequestId id_ = 0;
    BarrierNotices notices_{cluster.topology.hosts};
    std::uint64_t barriers_ = 0;
    std::list<Arrival> arrivals_;
    int locks_held_ = 0;
};

} // namespace yasmin::runtime::simulation
