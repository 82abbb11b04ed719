#pragma once

#include "base/fd.hpp"
#include "runtime/deadlock/detector.hpp"
#include "runtime/deadlock/explanation.hpp"
#include "runtime/server/job_monitor.hpp"

namespace yasmin::runtime {

/// A server's part in finding deadlocks: it carries the detector's reports and waves.
class DeadlockMonitor {
public:
    DeadlockMonitor(Host own_host, std::uint32_t hosts, std::uint32_t local_ranks,
                    ControlBlock& control_block, JobMonitor& job);

    /// Both must outlive it.
    void join(Endpoint& endpoint, const AddressTable& addresses);

    /// From a rank of this host, with the record of its waits if there is one.
    void take_report(std::size_t local_rank, Bytes report, std::span<const Fd> files);
    /// From another server. False if the message is none of its own.
    bool receive(Node from, const Message& message, Bytes payload);

    bool is_active() const { return reporter_.is_active(); }
    /// While it is active, call after any event and by the time that it returns.
    Time proceed(const deadlock::Traffic& traffic, bool is_busy);

private:
    void coordinate(Host host, const deadlock::Report& report);
    void send(Host host, const Message& message, std::string_view payload = {});

    const Host own_host_;
    const std::uint32_t hosts_;
    ControlBlock& control_block_;
    JobMonitor& job_;
    Endpoint* endpoint_ = nullptr;
    const AddressTable* addresses_ = nullptr;
    deadlock::HostReporter reporter_;
    // At the first host.
    deadlock::Coordinator coordinator_;
    std::map<int, deadlock::RankWaits> waits_;
};

} // namespace yasmin::runtime
