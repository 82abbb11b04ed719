#include "runtime/dsm/retirements.hpp"

namespace yasmin::runtime {

void Retirements::take(HostedSegment& segment, Node rank, const msg::Retire& request) {
    if (!segment.retired || segment.ranks > 0) fail("rank {} retires a segment that is in use", rank);
    send(segment.plan.layout.parts[0].host, msg::HostRetired{segment.plan.id, request.id, rank});
}

bool Retirements::receive(Host from, const Message& message) {
    using namespace msg;
    return dispatch<HostRetired, RetireAck, Reclaim, ReclaimAck>(message,
                                                                 [&](const auto& body) { take(from, body); });
}

void Retirements::take(Host from, const msg::HostRetired& report) {
    const HostedSegment* const segment = segments_.find(report.segment);
    if (!segment) fail("host {} has retired a segment that does not exist", from);
    const std::vector<Host> hosts = segment->plan.layout.hosts();
    Count& count = counts_[report.segment];
    if (++count.retired != hosts.size()) return send(from, msg::RetireAck{report.id, report.rank});
    count = {hosts.size(), hosts.size(), from, report};
    for (const Host host : hosts) send(host, msg::Reclaim{report.segment});
}

void Retirements::take(Host from, const msg::RetireAck& ack) {
    if (!outbox_.topology().is_rank(ack.rank)) fail("host {} answers a rank that does not exist", from);
    outbox_.reply(ack.rank, {ack.id});
}

void Retirements::take(Host from, const msg::Reclaim& request) {
    const HostedSegment* const segment = segments_.find(request.segment);
    if (!segment || segment->ranks > 0) fail("host {} reclaims a segment that is not retired", from);
    reclaim_(request.segment);
    send(from, msg::ReclaimAck{request.segment});
}

void Retirements::take(Host from, const msg::ReclaimAck& ack) {
    const auto found = counts_.find(ack.segment);
    if (found == counts_.end() || found->second.unacknowledged == 0)
        fail("host {} has reclaimed a segment unasked", from);
    if (--found->second.unacknowledged > 0) return;
    const Count count = counts_.extract(found).mapped();
    send(count.last_host, msg::RetireAck{count.last.id, count.last.rank});
}

} // namespace yasmin::runtime
