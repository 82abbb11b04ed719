#pragma once

#include "runtime/server/hang_detector.hpp"
#include "runtime/server/memory_service.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/support/preemption_helper.hpp"

namespace yasmin::runtime {

/// The one process per host that hands its ranks their shared memory files, serves the segments that span
/// hosts, and ends the ranks when the job has lost a member. It lives as long as they do.
class Server final : private Receiver {
public:
    struct Seat {
        std::uint32_t ranks = 0, host = 0, hosts = 0, local_ranks = 0;
    };

    Server(const Seat& seat, Fd listener);
    void run();

private:
    struct SharedFile {
        Fd file;
        std::size_t takers_left = 0;
    };

    // server.cpp: the loop, and the end of a job.
    bool handle(std::span<const epoll_event> events);
    bool may_poll() const;
    void receive(Node from, const Message& message, Bytes payload) override;
    void lost(Node node, std::string_view reason) override;
    void look_for_hang();
    void judge(const HangDetector::Report& report);
    void end_job(const AbortReason& abort_reason, bool tell_other_hosts);
    void give_up_if_a_rank_died();
    void dismiss_ranks();

    // rank_requests.cpp: what local ranks ask for.
    void admit();
    void hear(LocalRank& rank);
    Fd obey(LocalRank& rank, const Control& request, std::vector<Fd>& files);
    Fd share(const LocalRank& rank, const Control& request);
    void join(AddressTable address_table);
    AbortReason death_of(const LocalRank& rank) const;
    void drop(LocalRank& rank, bool in_good_order);

    ControlBlock& control_block() const { return *reinterpret_cast<ControlBlock*>(control_block_.data()); }

    const Seat seat_;
    Fd listener_, clock_;
    Poller poller_;
    std::list<LocalRank> ranks_;
    std::size_t admitted_ = 0, present_ = 0;
    std::map<Id, SharedFile> files_;
    Mapping control_block_, parking_lot_;
    bool has_spare_processor_ = false;
    std::optional<PreemptionHelper> preemption_helper_; // if it has none

    AddressTable address_table_;
    std::unique_ptr<Endpoint> endpoint_;
    std::optional<MemoryService> memory_;

    HangDetector hang_detector_;
    Time dismissal_ = kNever;
    bool aborting_ = false;
};

/// What a descriptor in the server's poller is. A rank's two are tagged with its address plus this.
enum Source : std::uint64_t { kListener, kClock, kNetwork, kRankLine, kRankFaults, kSourceMask = 7 };

} // namespace yasmin::runtime
