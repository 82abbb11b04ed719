#pragma once

#include "runtime/deadlock/summary.hpp"
#include "runtime/dsm/engine.hpp"
#include "runtime/server/cache_governor.hpp"
#include "runtime/server/file_memory.hpp"
#include "runtime/server/memory_warnings.hpp"
#include "runtime/server/thread_watch.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// Joins the engine to this host: gives it the ranks' faults and the time, and carries out its actions.
class MemoryService final : private Platform {
public:
    MemoryService(Endpoint& endpoint, const AddressTable& addresses, Host own_host,
                  ControlBlock& control_block);

    void admit(LocalRank rank, int process) { ranks_[rank].process = process; }
    /// `view` must outlive this object.
    void attach(LocalRank rank, View& view, SegmentPlan plan, Fd file);
    void detach(LocalRank rank, Id segment, bool retires = false);

    /// Returns why the job must end, if a fault can never be served.
    std::optional<std::string> take_faults(LocalRank rank, View& view);
    void take(LocalRank rank, const msg::LockChanged& request);
    void take(const msg::Prefetch& hint) { engine_.on_request(hint, Clock::now()); }
    void take_used_locks(Bytes places);
    void take(Node from, const Message& message, Bytes payload);
    /// Call about once a second.
    void on_tick() { engine_.on_tick(Clock::now()); }

    /// Call after any of the above, and by the time that it returns. Sends what has been queued.
    Time proceed();

    bool a_thread_waits() const { return engine_.a_thread_waits(); }
    bool is_busy() const { return engine_.is_busy(); }
    const deadlock::Traffic& traffic() const { return traffic_; }
    /// Prints what YASMIN_STATISTICS asks for.
    void print_statistics() const;

private:
    struct Rank {
        Node number;
        int process = 0;
    };

    std::byte* compose(Node to, const Message& message) override;
    void send_queued() override;
    std::size_t backlog(Node node) const override { return endpoint_.backlog(node); }
    void reclaim(Id segment) override;
    void wake_lock_waiters(Place lock) override { control_block_.token_event(lock).notify(); }
    void watch_thread(ThreadId thread) override { asleep_.push_back(thread); }
    std::optional<Duration> wake_delay(ThreadId thread) override;
    void forget_thread(ThreadId thread) override { watches_.erase(thread); }
    void show_waits(std::span<const LongWait> waits) override;
    void note_arrival(Id segment, std::uint64_t page, std::size_t bytes) override;
    void note_turn_wait(LocalRank rank, Id segment, Duration time) override;

    void look_for_barriers();
    std::size_t backlog_of_servers() const;
    void warn_of_small_cache();
    std::string describe_stray(LocalRank rank, const Fault& fault, const SegmentPlan& plan) const;

    Endpoint& endpoint_;
    const AddressTable& addresses_;
    const Host own_host_;
    ControlBlock& control_block_;
    std::vector<Rank> ranks_; // by local rank
    std::map<Id, FileMemory> segments_;
    std::map<ThreadId, ThreadWatch> watches_;
    std::vector<ThreadId> asleep_; // and not yet noted as such
    std::vector<Fault> collected_;
    std::uint64_t barriers_seen_ = 0;
    deadlock::Traffic traffic_;
    Engine engine_;
    CacheGovernor governor_;
    MemoryWarnings warnings_;
};

} // namespace yasmin::runtime
