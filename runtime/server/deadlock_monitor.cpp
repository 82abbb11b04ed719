#include "runtime/server/deadlock_monitor.hpp"

#include "runtime/deadlock/announcement.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/support/log.hpp"

namespace yasmin::runtime {
namespace {

using namespace deadlock;

template <class Value>
Value decoded(Bytes bytes) {
    return wire::decode<Value>({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

} // namespace

DeadlockMonitor::DeadlockMonitor(Host own_host, std::uint32_t hosts, std::uint32_t local_ranks,
                                 ControlBlock& control_block, JobMonitor& job)
    : own_host_(own_host),
      hosts_(hosts),
      control_block_(control_block),
      job_(job),
      reporter_(local_ranks),
      coordinator_(own_host == 0 ? hosts : 0) {}

void DeadlockMonitor::join(Endpoint& endpoint, const AddressTable& addresses) {
    endpoint_ = &endpoint;
    addresses_ = &addresses;
}

void DeadlockMonitor::send(Host host, const Message& message, std::string_view payload) {
    endpoint_->send(addresses_->server_of(host), message, std::as_bytes(std::span(payload)));
    endpoint_->flush();
}

void DeadlockMonitor::take_report(std::size_t local_rank, Bytes report, std::span<const Fd> files) {
    if (!files.empty()) {
        const auto waits = record_in_file<RankWaits>(files[0]);
        own_host_ == 0 ? void(waits_[waits.rank] = waits)
                       : send(0, message_of(msg::Waits{}), wire::encode(waits));
    }
    reporter_.take(local_rank, decoded<Report>(report));
}

bool DeadlockMonitor::receive(Node from, const Message& message, Bytes payload) {
    using namespace msg;
    const auto take_report = [&](const Blocked&) {
        if (own_host_ != 0) fail("node {} reports to the wrong host", from);
        coordinate(addresses_->nodes[from].host, decoded<Report>(payload));
    };
    const auto take_waits = [&](const Waits&) {
        const auto waits = decoded<RankWaits>(payload);
        waits_[waits.rank] = waits;
    };
    return dispatch<Blocked>(message, take_report) || dispatch<Waits>(message, take_waits) ||
           dispatch<StartWave>(message, [&](const StartWave& start) { control_block_.wave = start.wave; });
}

Time DeadlockMonitor::proceed(const Traffic& traffic, bool is_busy) {
    if (job_.is_aborting()) return kNever;
    if (reporter_.review(traffic, is_busy, Clock::now())) {
        own_host_ == 0 ? coordinate(0, reporter_.report())
                       : send(0, message_of(msg::Blocked{}), wire::encode(reporter_.report()));
    }
    return reporter_.due();
}

void DeadlockMonitor::coordinate(Host host, const Report& report) {
    const Coordinator::Verdict verdict = coordinator_.take(host, report);
    if (verdict == Coordinator::Verdict::none || job_.is_aborting()) return;
    if (verdict == Coordinator::Verdict::start_wave) {
        YASMIN_LOG(debug, "every thread seems to wait; starting wave {}", coordinator_.wave());
        control_block_.wave = coordinator_.wave();
        for (Host other = 1; other < hosts_; ++other)
            send(other, message_of(msg::StartWave{coordinator_.wave()}));
        return;
    }
    std::vector<RankWaits> ranks;
    for (auto& [rank, waits] : std::exchange(waits_, {})) ranks.push_back(std::move(waits));
    if (announce(ranks)) job_.abort({});
}

} // namespace yasmin::runtime
