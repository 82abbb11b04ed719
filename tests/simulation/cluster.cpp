#include "tests/simulation/cluster.hpp"

#include <cmath>

#include "tests/simulation/thread.hpp"

namespace yasmin::runtime::simulation {

Cluster::Cluster(Config chosen) : config(std::move(chosen)), random_(config.seed) {
    topology.hosts = config.ranks_per_host.size();
    for (Host host = 0; host < topology.hosts; ++host) {
        for (LocalRank local = 0; local < config.ranks_per_host[host]; ++local) {
            ranks.push_back({static_cast<Node>(ranks.size()), host, local});
            topology.host_of_rank.push_back(host);
        }
    }
    for (Host host = 0; host < topology.hosts; ++host) hosts.emplace_back(*this, host);
    for (Rank& rank : ranks) {
        SimulatedHost& host = hosts[rank.host];
        host.ranks.push_back(&rank);
        const auto post = [this, &rank](const Message& message, Bytes payload) {
            call_server(rank, [this, &rank, message, places = copy_of(payload)](Engine& engine) {
                for (Bytes rest = places; !rest.empty();) engine.on_lock_used(take<Place>(rest));
                msg::dispatch<msg::LockChanged>(
                    message, [&](const auto& body) { engine.on_request(rank.local, body, now_); });
            });
        };
        rank.locks = std::make_unique<HostLocks>(host.lot(), host.control_block(), post);
    }
}

Cluster::~Cluster() = default;

const SegmentPlan& Cluster::add_segment(int kind, std::uint64_t pages, std::uint64_t part_pages) {
    const Id id = plans.size() + 1;
    const std::size_t part = part_pages * page_size();
    SegmentPlan& plan = plans.emplace_back(
        SegmentPlan{id, kind, id << 40, {{}, hosts.size() * part, pages * page_size()}, 1});
    for (Host host = 0; host < hosts.size(); ++host)
        plan.layout.parts.push_back({host * part, hosts[host].ranks[0]->number, host});
    if (kind == SCI_COHERENT) truths_[id] = Mapping::zeroes(plan.mapped_size());
    for (const Rank& rank : ranks) {
        SimulatedHost& host = hosts[rank.host];
        host.engine.attach(rank.local, plan,
                           host.segments.try_emplace(id, *this, rank.host, plan).first->second);
    }
    return plan;
}

const SegmentPlan& Cluster::add_heap(int kind) {
    const std::uint64_t part_pages = 2 * msg::HeapOperation::kChunk / page_size();
    const SegmentPlan& plan = add_segment(kind, 2 * part_pages, part_pages);
    truths_.erase(plan.id);
    return plan;
}

Thread& Cluster::add_thread(Node rank) {
    Thread& thread = *threads.emplace_back(std::make_unique<Thread>(*this, ranks[rank]));
    ranks[rank].threads.push_back(&thread);
    return thread;
}

void Cluster::run(Time until) {
    while (!events_.empty() && events_.begin()->first <= until) {
        const auto event = events_.extract(events_.begin());
        now_ = std::max(now_, event.key());
        event.mapped()();
    }
    if (until != kNever) now_ = until;
}

Duration Cluster::pick_time(Duration least, Duration most) {
    const double ratio = std::pow(static_cast<double>(most.count()) / least.count(), pick(1025) / 1024.0);
    return std::chrono::duration_cast<Duration>(least * ratio);
}

void Cluster::check_coherent(Id segment, std::uint64_t offset, Bytes seen) {
    if (truths_.contains(segment) && std::memcmp(seen.data(), truth(segment) + offset, seen.size()) != 0)
        fail("a read of coherent page {} misses the last write", offset / page_size());
}

void Cluster::call_server(Rank& rank, std::function<void(Engine&)> event) {
    rank.socket_free = std::max(rank.socket_free, now_ + pick_time(1us, 30us));
    at(rank.socket_free,
       [&host = hosts[rank.host], event = std::move(event)] { host.serve([&] { event(host.engine); }); });
}

std::size_t Cluster::backlog(Node from, Node to) const {
    const auto link = links_.find({from, to});
    return link == links_.end() ? 0 : link->second.bytes * config.backlog_factor;
}

void Cluster::send(Node from, Node to, Message message, Bytes payload) {
    if (from == to || payload.size() > kMaxPayload) fail("node {} sends to itself, or too much", from);
    message.size = payload.size();
    ++sent_[message.kind];
    if (on_send) on_send(from, to, message);
    std::vector<std::byte> bytes = copy_of(payload);
    if (tamper(from, to, message, bytes)) transmit(from, to, message, std::move(bytes));
}

void Cluster::transmit(Node from, Node to, const Message& message, std::vector<std::byte> payload) {
    const Host target = topology.host_of(to);
    Link& link = links_[{from, to}];
    const Duration delay = pick_time(
        config.least_delay, topology.host_of(from) == target ? config.least_delay : config.most_delay);
    link.free = std::max({link.free, now_ + delay, topology.is_rank(to) ? now_ : stalled_until_[target]});
    link.bytes += sizeof message + payload.size();
    at(link.free, [=, this, &link, payload = std::move(payload)] {
        const bool was_congested = backlog(from, to) > BackPressure::kMostBacklog;
        link.bytes -= sizeof message + payload.size();
        if (was_congested && !topology.is_rank(from)) hosts[topology.host_of(from)].serve([] {});
        if (topology.is_rank(to)) return Thread::deliver(ranks[to], message, payload);
        hosts[target].serve([&] { hosts[target].engine.on_message(from, message, payload, now_); });
    });
}

bool Cluster::tamper(Node from, Node to, const Message& message, std::vector<std::byte>& payload) {
    using namespace msg;
    switch (config.defect) {
        case Defect::stale_writebacks:
            if (message.kind == Writeback::kKind) std::fill(payload.begin(), payload.end(), std::byte{});
            return true;
        case Defect::forges_diff_acks:
            dispatch<Diffs>(message, [&](const Diffs& diffs) {
                transmit(to, from, message_of(DiffsAck{diffs.batch}), {});
            });
            return message.kind != DiffsAck::kKind;
        case Defect::forges_token_returns:
            return !dispatch<TokenRevoke>(message, [&](const TokenRevoke& revoke) {
                transmit(to, from, message_of(TokenReturn{revoke.place}), {});
            });
        case Defect::loses_notices: return message.kind != WriteNotices::kKind;
        case Defect::loses_withdrawals: return message.kind != TokenWithdraw::kKind;
        case Defect::loses_cancellations: return message.kind != CancelAwait::kKind;
        default: return true;
    }
}

} // namespace yasmin::runtime::simulation
