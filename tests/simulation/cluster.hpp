// Real engines on simulated hosts, in virtual time. A seed decides every delay, and so every order.
#pragma once

#include <deque>
#include <random>
#include <set>

#include "base/mapping.hpp"
#include "runtime/dsm/engine.hpp"
#include "runtime/locks/host_locks.hpp"

namespace yasmin::runtime::simulation {

class Cluster;
class Thread;

/// Faults to plant around the engines, which the checks must then find.
enum class Defect {
    none,
    no_write_protection,
    drops_pages_of_the_dead,
    stale_writebacks,
    loses_notices,
    forges_diff_acks,
    forges_token_returns,
    loses_withdrawals,
    loses_cancellations,
    loses_wakeups,
    late_timers,
    skips_releases,
};

struct Rank {
    Node number;
    Host host;
    LocalRank local;
    std::unique_ptr<HostLocks> locks;
    std::vector<Thread*> threads;
    Time stopped_until{}; // kNever once it has died
    Time socket_free{};   // when the last packet to its server arrives
};

/// A host's copy of a segment, with the rights that userfaultfd would give its ranks.
class Memory final : public SegmentMemory {
public:
    Memory(Cluster& cluster, Host host, const SegmentPlan& plan);

    bool allows(LocalRank rank, std::uint64_t page, Access need) const {
        return present_[page] && (need == Access::read || !protected_[rank][page]);
    }
    bool is_present(std::uint64_t page) const { return present_[page]; }
    /// How many pages of lock words are not all zeroes.
    std::size_t lock_pages_in_use() const;

    void install(Run pages, Bytes contents, Access access) override;
    void write_protect(Run pages) override;
    void allow_writes(Run pages) override;
    void remove(Run pages) override;
    void favour(LocalRank rank) override { favoured_ = rank; }
    void resume(LocalRank rank, const Fault& fault, Run pages, Access access) override;
    void read(std::uint64_t offset, std::span<std::byte> to) const override;
    void write(std::uint64_t offset, Bytes from) override;
    std::byte* data() override { return bytes_.data(); }
    std::atomic<std::uint32_t>* lock_words() override { return lock_words_.data(); }
    void clear_lock_words(std::uint64_t page) override;
    std::atomic<std::uint32_t>* page_tokens() override { return page_tokens_.data(); }
    bool try_heap(std::size_t arena, Node rank, FunctionRef<void(HeapCall)> use) override;

    /// The heap is a counter, which one thread or the server may use at a time.
    bool heap_is_busy = false;
    std::uint64_t blocks_allocated = 0;
    /// Chunks of this host's part: the freed ones that are to be released, and those that have been.
    std::deque<std::uint32_t> excess;
    std::set<std::uint32_t> released;

private:
    void require(Run pages, bool present) const;
    void protect(LocalRank rank, Run pages, bool on);

    Cluster& cluster_;
    const Host host_;
    const SegmentPlan& plan_;
    const Mapping bytes_;
    std::vector<bool> present_;
    std::vector<std::vector<bool>> protected_; // by local rank
    std::vector<std::atomic<std::uint32_t>> lock_words_, page_tokens_;
    LocalRank favoured_ = 0;
};

class SimulatedHost final : private Platform {
public:
    SimulatedHost(Cluster& cluster, Host self);

    /// Runs an event of the server's, and then or a little later `Engine::on_timer`.
    void serve(FunctionRef<void()> event);
    /// Wakes the threads whose event count has been notified.
    void wake_notified();

    ControlBlock& control_block() const { return *reinterpret_cast<ControlBlock*>(control_block_.data()); }
    ParkingLot& lot() const { return *reinterpret_cast<ParkingLot*>(lot_.data()); }

private:
    struct Outgoing {
        Node to;
        Message message;
        std::vector<std::byte> payload;
    };

    std::byte* compose(Node to, const Message& message) override;
    void send_queued() override {}
    std::size_t backlog(Node node) const override;
    void reclaim(Id) override { ++reclaimed; }
    void wake_lock_waiters(Place lock) override;
    void watch_thread(ThreadId) override {}
    std::optional<Duration> wake_delay(ThreadId thread) override;
    void forget_thread(ThreadId) override {}
    void show_waits(std::span<const LongWait> waits) override { shown.assign(waits.begin(), waits.end()); }
    void note_arrival(Id, std::uint64_t, std::size_t) override {}
    void note_turn_wait(LocalRank, Id, Duration) override {}

    void call_timer_at(Time due);
    void run_timer();

    Cluster& cluster_;
    const Host self_;
    const Mapping control_block_, lot_;
    std::vector<Outgoing> queued_;
    Time timer_due_ = kNever;

public:
    std::vector<Rank*> ranks;
    std::map<Id, Memory> segments;
    std::vector<LongWait> shown;
    std::size_t reclaimed = 0; // segments
    Engine engine;
};

class Cluster {
public:
    struct Config {
        unsigned seed = 0;
        std::vector<std::uint32_t> ranks_per_host;
        std::size_t cache_pages = 1024;
        Duration least_delay = 5us, most_delay = 2ms;
        /// Makes each byte under way count for so many in a backlog.
        std::size_t backlog_factor = 1;
        Defect defect = Defect::none;
        bool takes_turns = true;
        bool groups_misses = true, replays = true;
    };

    explicit Cluster(Config chosen);
    ~Cluster();

    /// Parts of `part_pages` are dealt to the hosts' first ranks in turn. All ranks have it.
    const SegmentPlan& add_segment(int kind, std::uint64_t pages, std::uint64_t part_pages);
    /// Two chunks at each of the first two hosts. Only the program knows what it must hold.
    const SegmentPlan& add_heap(int kind);
    Thread& add_thread(Node rank);

    /// Runs events until there are none, or up to that time. Throws at the first violation.
    void run(Time until = kNever);
    void at(Time when, std::function<void()> event) { events_.emplace(when, std::move(event)); }
    Time next_event() const { return events_.empty() ? kNever : events_.begin()->first; }
    Time now() const { return now_; }

    std::uint64_t pick(std::uint64_t below) { return random_() % below; }
    /// With each order of magnitude equally likely.
    Duration pick_time(Duration least, Duration most);

    /// Over the network. Messages between two nodes keep their order.
    void send(Node from, Node to, Message message, Bytes payload);
    /// Over the rank's socket or descriptor for faults, in order.
    void call_server(Rank& rank, std::function<void(Engine&)> event);
    /// Nothing that is sent to the host's server from now on arrives before then.
    void stall(Host host, Time until) { stalled_until_[host] = until; }
    std::size_t backlog(Node from, Node to) const;
    int sent(const msg::Kind& kind) const { return sent_[kind.number]; }

    /// What a coherent segment must hold.
    std::byte* truth(Id segment) { return truths_.at(segment).data(); }
    void check_coherent(Id segment, std::uint64_t offset, Bytes seen);

    const Config config;
    Topology topology;
    std::deque<Rank> ranks;
    std::deque<SegmentPlan> plans;
    std::deque<SimulatedHost> hosts;
    std::vector<std::unique_ptr<Thread>> threads;
    /// Sees each message as it is sent.
    std::function<void(Node from, Node to, const Message& message)> on_send;

private:
    struct Link {
        Time free{};
        std::size_t bytes = 0;
    };

    /// False if the planted defect swallows the message.
    bool tamper(Node from, Node to, const Message& message, std::vector<std::byte>& payload);
    void transmit(Node from, Node to, const Message& message, std::vector<std::byte> payload);

    std::mt19937_64 random_;
    Time now_{1s};
    std::multimap<Time, std::function<void()>> events_;
    std::map<std::pair<Node, Node>, Link> links_;
    std::map<Host, Time> stalled_until_;
    std::map<Id, Mapping> truths_;
    std::array<int, 256> sent_{};
};

} // namespace yasmin::runtime::simulation
