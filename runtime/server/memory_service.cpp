#include "runtime/server/memory_service.hpp"

#include "runtime/profile/page_recorder.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

Engine::Config engine_config(const AddressTable& addresses, Host own_host, const Budget& budget) {
    Topology topology{own_host, static_cast<std::uint32_t>(addresses.hosts.size())};
    for (Node rank = 0; rank < addresses.server_of(0); ++rank)
        topology.host_of_rank.push_back(addresses.nodes[rank].host);
    return {std::move(topology),
            budget.unmeasured().largest_cache() / page_size(),
            settings().hold,
            settings().turns == "on",
            settings().grouping == "on",
            settings().replay == "on"};
}

} // namespace

MemoryService::MemoryService(Endpoint& endpoint, const AddressTable& addresses, Host own_host,
                             ControlBlock& control_block)
    : endpoint_(endpoint),
      addresses_(addresses),
      own_host_(own_host),
      control_block_(control_block),
      engine_(engine_config(addresses, own_host, control_block.budget), *this, control_block.write_epoch),
      governor_(control_block.budget, engine_, [this] { return backlog_of_servers(); }),
      warnings_(engine_.outbox(), control_block.budget) {
    for (Node rank = 0; rank < addresses.server_of(0); ++rank) {
        if (addresses.nodes[rank].host == own_host) ranks_.push_back({rank});
    }
}

void MemoryService::attach(LocalRank rank, View& view, SegmentPlan plan, Fd file) {
    YASMIN_LOG(info, "rank {} maps segment {:x}, {}: {} bytes at {:#x}", ranks_[rank].number, plan.id,
               !plan.is_paged() ? "explicit"
               : plan.is_lazy() ? "release"
                                : "coherent",
               plan.layout.size, plan.base);
    const Id id = plan.id;
    FileMemory& memory =
        segments_.try_emplace(id, std::move(plan), std::move(file), control_block_.budget).first->second;
    memory.add_view(rank, view);
    engine_.attach(rank, memory.plan(), memory);
}

void MemoryService::detach(LocalRank rank, Id segment, bool retires) {
    const auto found = segments_.find(segment);
    if (found == segments_.end()) return;
    YASMIN_LOG(info, "rank {} unmaps segment {:x}", ranks_[rank].number, segment);
    const bool is_unused = engine_.detach(rank, segment, retires);
    found->second.remove_view(rank);
    if (is_unused) segments_.erase(found);
    governor_.count();
}

void MemoryService::reclaim(Id segment) {
    YASMIN_LOG(info, "reclaiming segment {:x}", segment);
    segments_.extract(segment).mapped().reclaim(own_host_, control_block_);
}

void MemoryService::look_for_barriers() {
    const std::uint64_t entered = control_block_.barriers_entered;
    if (entered != barriers_seen_)
        engine_.on_barriers(entered - std::exchange(barriers_seen_, entered), Clock::now());
}

std::optional<std::string> MemoryService::take_faults(LocalRank rank, View& view) {
    look_for_barriers();
    collected_.clear();
    view.collect(collected_);
    for (const Fault& fault : collected_) {
        if (profile::page_recorder && engine_.misses(rank, fault))
            profile::page_recorder->note_fault(rank, fault);
        if (const SegmentPlan* strayed = engine_.on_fault(rank, fault, Clock::now()))
            return describe_stray(rank, fault, *strayed);
    }
    return {};
}

std::string MemoryService::describe_stray(LocalRank rank, const Fault& fault, const SegmentPlan& plan) const {
    const std::string access =
        fmt::format("rank {} on {} {} {:#x}", ranks_[rank].number, addresses_.hosts[own_host_].name,
                    fault.need == Access::write ? "stored to" : "loaded from", fault.address);
    const std::uint64_t offset = fault.address - plan.base;
    if (offset >= plan.layout.size) return access + ", past the end of a segment";
    const Layout::Part& home = plan.layout.home_of(offset);
    return fmt::format(
        "{}, in the part of an SCI_EXPLICIT segment that rank {} has on {}; use sci_memcpy or sci_atomic_* "
        "there",
        access, home.rank, addresses_.hosts[home.host].name);
}

void MemoryService::take(LocalRank rank, const msg::LockChanged& request) {
    look_for_barriers();
    engine_.on_request(rank, request, Clock::now());
}

void MemoryService::take(Node from, const Message& message, Bytes payload) {
    traffic_.received += !msg::only_watches(message);
    look_for_barriers();
    if (!warnings_.receive(from, message, payload)) engine_.on_message(from, message, payload, Clock::now());
}

std::byte* MemoryService::compose(Node to, const Message& message) {
    traffic_.sent += !msg::only_watches(message);
    return endpoint_.compose(to, message);
}

void MemoryService::take_used_locks(Bytes places) {
    while (!places.empty()) engine_.on_lock_used(runtime::take<Place>(places));
}

Time MemoryService::proceed() {
    look_for_barriers();
    const Time now = Clock::now();
    governor_.adjust(now, segments_.size());
    const Time due = std::min(engine_.on_timer(now), governor_.due());
    if (engine_.cache_is_too_small()) warn_of_small_cache();
    const std::uint64_t ahead = engine_.barriers_awaited(), awaited = ahead > 0 ? barriers_seen_ + ahead : 0;
    if (control_block_.barrier_awaited != awaited) control_block_.barrier_awaited = awaited;
    endpoint_.flush();
    // This takes microseconds, which the requests should not wait for.
    for (const ThreadId id : asleep_)
        watches_.try_emplace(id, ranks_[id.rank].process, id.thread).first->second.note_asleep();
    asleep_.clear();
    // A rank that has entered that call meanwhile may not have seen the wish.
    return awaited != 0 && control_block_.barriers_entered >= awaited ? now : due;
}

std::size_t MemoryService::backlog_of_servers() const {
    std::size_t bytes = 0;
    for (Host host = 0; host < addresses_.hosts.size(); ++host) {
        if (host != own_host_) bytes += backlog(addresses_.server_of(host));
    }
    return bytes;
}

void MemoryService::warn_of_small_cache() {
    constexpr auto kTopic = msg::Warning::Topic::small_cache;
    if (warnings_.has_given(kTopic)) return;
    warnings_.give(kTopic, fmt::format("warning: the working set of {} exceeds {}",
                                       addresses_.hosts[own_host_].name, governor_.explain()));
}

void MemoryService::send_queued() {
    if (endpoint_.unflushed() >= kMaxPayload / 2) endpoint_.flush();
}

std::optional<Duration> MemoryService::wake_delay(ThreadId thread) {
    return watches_.at(thread).wake_delay();
}

void MemoryService::show_waits(std::span<const LongWait> waits) {
    const auto name = [&](Host host) {
        RemoteWait::HostName text{};
        if (host != kNoHost) addresses_.hosts[host].name.copy(text.data(), text.size() - 1);
        return text;
    };
    std::vector<RemoteWaits> tables(ranks_.size());
    std::vector<std::size_t> counts(ranks_.size());
    for (const LongWait& wait : waits) {
        using enum RemoteWait::Kind;
        const LocalRank rank = wait.thread.rank;
        if (counts[rank] == tables[rank].size()) continue;
        tables[rank][counts[rank]++] = {segments_.at(wait.place.segment).plan().base + wait.place.offset,
                                        wait.is_lock                 ? lock
                                        : wait.need == Access::write ? store
                                                                     : load,
                                        wait.thread.thread, name(wait.home), name(wait.holder)};
    }
    for (LocalRank rank = 0; rank < tables.size(); ++rank) control_block_.remote_waits(rank) = tables[rank];
}

void MemoryService::note_arrival(Id segment, std::uint64_t page, std::size_t bytes) {
    if (!profile::page_recorder) return;
    const auto found = segments_.find(segment);
    profile::page_recorder->note_arrival(found == segments_.end() ? nullptr : &found->second.plan(), page,
                                         bytes);
}

void MemoryService::note_turn_wait(LocalRank rank, Id segment, Duration time) {
    if (profile::page_recorder) profile::page_recorder->note({rank, segment, time});
}

void MemoryService::print_statistics() const {
    const Engine::Statistics counts = engine_.statistics();
    if (settings().statistics == "on")
        print_diagnostic(fmt::format(
            "{} faults, {} messages, {} bytes, {} turns, {} ms waiting for turns, "
            "{} pages hinted, {} misses grouped, {} pages replayed",
            counts.faults, counts.messages, counts.bytes, counts.turns.turns, counts.turns.delay / 1ms,
            counts.hinted_pages, counts.grouped_misses, counts.replayed_pages));
}

} // namespace yasmin::runtime
