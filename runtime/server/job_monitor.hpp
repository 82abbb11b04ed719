#pragma once

#include "runtime/ipc/control_block.hpp"
#include "runtime/server/hang_detector.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// Agrees with the other hosts' servers that the job must end early, on why, and on which host says so.
class JobMonitor {
public:
    JobMonitor(Host own_host, std::uint32_t hosts, ControlBlock& control_block)
        : own_host_(own_host), hosts_(hosts), control_block_(control_block) {}

    /// Both must outlive it.
    void join(Endpoint& endpoint, const AddressTable& addresses);

    /// Only the first reason counts.
    void abort(const AbortReason& reason) { abort(reason, true); }
    void note_death(int rank);
    void note_lost(Node node, std::string_view cause);
    /// Call about once a second for each local rank.
    void look_for_hang(std::size_t local_rank, int rank);

    // From other servers.
    void take(const msg::Greeting&, Bytes) {}
    void take(const msg::Abort& abort, Bytes payload);
    void take(const msg::LongCall& report, Bytes payload);

    bool is_aborting() const { return is_aborting_; }
    /// When the ranks are to be ended, or kNever.
    Time abort_time() const { return abort_time_; }
    void note_ranks_ended() { abort_time_ = kNever; }

private:
    void abort(AbortReason reason, bool tell_other_hosts);

    const Host own_host_;
    const std::uint32_t hosts_;
    ControlBlock& control_block_;
    Endpoint* endpoint_ = nullptr;
    const AddressTable* addresses_ = nullptr;
    HangDetector hang_detector_;
    bool is_aborting_ = false;
    Time abort_time_ = kNever;
};

} // namespace yasmin::runtime
