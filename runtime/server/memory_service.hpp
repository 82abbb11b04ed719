#pragma once

#include "runtime/server/condition_service.hpp"
#include "runtime/server/fault_service.hpp"
#include "runtime/server/lock_service.hpp"
#include "runtime/server/transfer_service.hpp"

namespace yasmin::runtime {

/// A rank of this host.
struct LocalRank {
    Fd line;
    int process = 0;
    int rank = -1;
    std::size_t local = 0;
    std::unique_ptr<View> view;
};

/// All that a server does for the segments that span hosts.
class MemoryService {
public:
    MemoryService(Endpoint& endpoint, const AddressTable& address_table, std::uint32_t own_host,
                  ControlBlock& control_block, ParkingLot& lot);

    void attach(const LocalRank& rank, const SegmentPlan& plan, Fd file);
    void detach(const LocalRank& rank, Id segment);
    void detach_all(const LocalRank& rank);

    /// Returns why the job must end, if a fault can never be served.
    std::optional<std::string> serve_faults(const LocalRank& rank);
    void review_lock(const LocalRank& rank, Place place);
    void receive(Node from, const Message& message, Bytes payload);

    /// Call after any of the above, and by the time that it returns.
    Time follow_up();
    /// Call once what the above queued has been sent.
    void after_sending() { faults_.watch_sleepers(); }
    bool a_thread_waits() const { return faults_.anyone_waits() || gate_.anyone_waits(); }

    /// Prints what YASMIN_STATISTICS asks for.
    void tell_statistics() const;

private:
    HostedSegment* segment_of(const LocalRank& rank, std::uintptr_t address);
    void look_for_barrier(const LocalRank& rank);
    void take_fault(const LocalRank& rank, const Fault& fault);
    void serve(Node from, const Message& message, Bytes payload);
    void serve_heap(HostedSegment& segment, Node rank, const Message& message, Bytes payload);
    void bound_cache();

    ControlBlock& control_block_;
    Post post_;
    ReleaseService releases_;
    HostedSegments segments_;
    std::map<std::pair<const View*, std::uintptr_t>, HostedSegment*> mapped_; // by rank and end address
    FaultService faults_;
    MissGate gate_;
    std::map<std::size_t, std::uint64_t> barriers_seen_; // by local rank
    TransferService transfers_;
    LockService locks_;
    ConditionService conditions_;
    std::vector<Fault> collected_;
    std::uint64_t faults_served_ = 0;
    std::size_t pages_arrived_ = 0; // about, since the cache was last bounded
};

} // namespace yasmin::runtime
