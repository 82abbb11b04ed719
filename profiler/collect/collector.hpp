#pragma once

#include <set>

#include "profiler/collect/trace_reader.hpp"
#include "runtime/support/poller.hpp"

namespace yasmin::profile {

/// One host's profiler. The first host's asks the others for their records, and makes the report of them.
///
/// It does so at growing intervals, because a launcher may kill every process without warning, and for the
/// last time when the job ends on any host. The profilers have links of their own, which outlast the job's.
class Collector final : private runtime::Receiver {
public:
    /// `rank_socket` leads to the host's first rank: see runtime/profile/config.hpp.
    Collector(ProfilerConfig config, const Fd& trace_buffer, Fd rank_socket);
    void run();

private:
    void wait(Time deadline);
    void read_rank_socket();
    void receive(runtime::Node from, const runtime::Message& message, runtime::Bytes payload) override;
    void lost(runtime::Node node, std::string_view reason) override;

    // Any other host.
    void run_leaf();
    void send_record();

    // The first host.
    void run_root();
    void gather(Duration timeout);
    void report();

    const ProfilerConfig config_;
    TraceReader reader_;
    Fd rank_socket_;
    runtime::Poller poller_;
    runtime::AddressTable address_table_;
    std::unique_ptr<runtime::Endpoint> endpoint_;
    Outcome outcome_ = Outcome::running;
    bool is_requested_ = false;

    std::map<Host, std::string> arriving_, records_;
    std::set<Host> awaited_, done_; // the latter have sent their last record, or are lost
};

} // namespace yasmin::profile
