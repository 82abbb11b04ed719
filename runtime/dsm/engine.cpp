#include "runtime/dsm/engine.hpp"

#include "runtime/dsm/msi/msi_pages.hpp"
#include "runtime/dsm/transfers.hpp"

namespace yasmin::runtime {

Engine::Engine(Config config, Platform& platform, WriteEpoch& epoch)
    : config_(std::move(config)),
      platform_(platform),
      cache_pages_(config_.cache_pages),
      most_adopted_(cache_pages_ / 2),
      outbox_(platform, config_.topology),
      back_pressure_(platform, config_.topology),
      consistency_(Consistency::create(
          {outbox_, *this, most_adopted_, epoch,
           [this](Node rank, const Message& request, Bytes payload) { serve(rank, request, payload); }})),
      cache_bound_(segments_),
      refetches_(cache_pages_, std::ranges::count(config_.topology.host_of_rank, config_.topology.self)),
      bulk_source_(segments_, tokens_),
      turns_({platform, outbox_, timers_, segments_, bulk_source_, cache_pages_, config_.takes_turns}),
      hints_(timers_, segments_, cache_pages_),
      replay_(config_.replays),
      fetcher_(segments_, replay_, config_.groups_misses),
      faults_(platform, timers_, segments_, turns_, fetcher_, config_.pin_time),
      tokens_({platform, outbox_, timers_, segments_, *consistency_, turns_,
               config_.cache_pages / 4 * page_size()}),
      conditions_(outbox_, *consistency_),
      heap_requests_(outbox_, timers_, *consistency_),
      long_waits_(platform, outbox_, segments_, faults_, tokens_),
      retirements_(outbox_, segments_, [this](Id segment) {
          forget(segment);
          platform_.reclaim(segment);
      }) {}

void Engine::attach(LocalRank rank, const SegmentPlan& plan, SegmentMemory& memory) {
    HostedSegment& segment = segments_.map(rank, plan, memory);
    if (segment.pages || !plan.is_paged() || plan.layout.size == 0) return;
    const Pages::Context context{segment.plan, memory, outbox_, *this};
    segment.pages = plan.is_lazy() ? consistency_->open(context) : std::make_unique<MsiPages>(context);
    segment.prefetcher.emplace(segment.plan, cache_pages_);
}

bool Engine::detach(LocalRank rank, Id id, bool retires) {
    HostedSegment* const segment = segments_.find(id);
    if (!segment) return true;
    segments_.unmap(rank, *segment);
    faults_.forget(*segment, rank);
    segment->retired |= retires;
    if (segment->ranks > 0 || segment->retired) return false;
    forget(id);
    return true;
}

void Engine::forget(Id id) {
    tokens_.forget(id);
    conditions_.forget(id);
    heap_requests_.forget(id);
    hints_.forget(id);
    segments_.erase(id);
}

bool Engine::misses(LocalRank rank, const Fault& fault) {
    HostedSegment* const segment = segments_.find(rank, fault.address);
    return segment && segment->pages &&
           segment->pages->access((fault.address - segment->plan.base) / page_size()) < fault.need;
}

const SegmentPlan* Engine::on_fault(LocalRank rank, const Fault& fault, Time now) {
    timers_.advance_to(now);
    ++faults_taken_;
    HostedSegment* const segment = segments_.find(rank, fault.address);
    if (!segment) return nullptr; // the rank has detached, and is about to unmap it
    if (!segment->pages) return &segment->plan;
    if (fault.need == Access::write)
        tokens_.note_write(rank, {segment->plan.id, (fault.address - segment->plan.base) / page_size()});
    faults_.take(*segment, rank, fault);
    return nullptr;
}

void Engine::on_request(LocalRank rank, const msg::LockChanged& request, Time now) {
    timers_.advance_to(now);
    tokens_.on_changed(request.place, request.waits ? std::optional(Tokens::Waiter{{rank, request.thread},
                                                                                   request.holds_others != 0})
                                                    : std::nullopt);
}

void Engine::on_request(const msg::Prefetch& hint, Time now) {
    timers_.advance_to(now);
    hints_.take(hint);
}

void Engine::on_barriers(std::uint64_t count, Time now) {
    timers_.advance_to(now);
    turns_.on_barrier();
    fetcher_.note_barrier();
    for (const auto& [keep, requester, id, pages] : replay_.enter_barriers(count)) {
        HostedSegment* const segment = segments_.find(id);
        if (!segment) continue;
        faults_.end_spent_pins(id, pages);
        pages_replayed_ += segment->pages->offer(pages, requester, keep);
    }
}

void Engine::on_message(Node from, const Message& message, Bytes payload, Time now) {
    timers_.advance_to(now);
    if (back_pressure_.admits(from, message, payload)) serve(from, message, payload);
}

void Engine::serve(Node from, const Message& message, Bytes payload) {
    const Topology& topology = config_.topology;
    YASMIN_LOG(trace, "host {} from {}: {}", topology.self, topology.name_of(from), msg::describe(message));
    const bool is_known = from != topology.server_of(topology.self) &&
                          ((topology.is_rank(from) ? serve_rank(from, message, payload)
                                                   : serve_host(topology.host_of(from), message, payload)) ||
                           consistency_->receive(from, message, payload));
    if (!is_known) fail("node {} sent a message of no known kind", from);
    platform_.send_queued();
}

// A message may name a segment that was destroyed while a prefetch or a token was on its way.

bool Engine::serve_rank(Node rank, const Message& message, Bytes payload) {
    using namespace msg;
    const auto in_segment = [&](const auto& use) {
        return [&](const auto& request) {
            if (HostedSegment* segment = segments_.find(request.place.segment)) use(*segment, request);
        };
    };
    const auto transfer = [&](HostedSegment& segment, const auto& request) {
        start_transfer(outbox_, segment, rank, request, payload);
    };
    const auto allocate = [&](HostedSegment& segment, const UseHeap& request) {
        heap_requests_.take(segment, rank, request, payload);
    };
    const auto queue = [&](HostedSegment&, const auto& request) { conditions_.take(rank, request); };
    const auto retire = [&](HostedSegment& segment, const Retire& request) {
        retirements_.take(segment, rank, request);
    };
    return dispatch<ReadMemory, WriteMemory>(message, in_segment(transfer)) ||
           dispatch<UseHeap>(message, in_segment(allocate)) ||
           dispatch<AwaitSignal, CancelAwait, Signal>(message, in_segment(queue)) ||
           dispatch<Retire>(message, in_segment(retire)) ||
           dispatch<Ping>(message, [&](const Ping& ping) { outbox_.reply(rank, {ping.id}); });
}

bool Engine::serve_host(Host host, const Message& message, Bytes payload) {
    using namespace msg;
    const auto move_pages = [&](const auto& body) {
        HostedSegment* const segment = segments_.find(body.pages.segment);
        if (segment && !segment->pages) fail("a page message names a segment of another kind");
        if (segment) segment->pages->receive(host, message, payload);
    };
    return dispatch_about_pages(message, move_pages) || tokens_.receive(host, message, payload) ||
           turns_.receive(host, message) || retirements_.receive(host, message) ||
           dispatch<HolderQuery, HolderReply>(message,
                                              [&](const auto& body) { long_waits_.take(host, body); });
}

void Engine::on_demand(Id segment, Run pages, Host requester, Access) {
    for (std::uint64_t page = pages.first; page < pages.end(); ++page)
        turns_.note_loss({segment}, page * page_size(), requester);
}

void Engine::on_arrival(Id segment, Run pages, std::size_t bytes) {
    cache_bound_.note_arrival(pages.count);
    if (bytes > 0) platform_.note_arrival(segment, pages.first, bytes);
}

bool Engine::run_retries() {
    if (with_retries_.empty()) return false;
    HostedSegment* const segment = segments_.find(with_retries_.front());
    with_retries_.pop_front();
    if (segment) segment->pages->run_retries();
    return true;
}

Time Engine::on_timer(Time now) {
    timers_.advance_to(now);
    back_pressure_.resume(
        [this](Node from, const Message& message, Bytes payload) { serve(from, message, payload); });
    const auto settle = [&] {
        do {
            turns_.proceed();
        } while (consistency_->proceed() || run_retries() || timers_.expire_one());
    };
    settle(); // threads go on before anything is evicted
    tokens_.bound_memory();
    const std::size_t for_locks = std::min(tokens_.bytes_used() / page_size(), cache_pages_ / 4);
    cache_bound_.enforce(cache_pages_ - for_locks);
    settle();
    faults_.watch_new_waiters();
    long_waits_.drop_ended();
    return timers_.next();
}

void Engine::on_tick(Time now) {
    long_waits_.inspect(now);
    tokens_.on_tick();
    turns_.on_tick(now);
    refetches_.on_tick();
}

void Engine::set_cache_pages(std::size_t pages) {
    if (pages < cache_pages_) cache_bound_.note_lower_limit();
    cache_pages_ = pages;
    most_adopted_ = pages / 2;
    tokens_.set_most_bytes(pages / 4 * page_size());
}

void Engine::hold_misses(bool hold, Time now) {
    timers_.advance_to(now);
    faults_.hold_misses(hold);
}

CacheUse Engine::cache_use() const {
    CacheUse use = cache_bound_.use();
    use.fixed += tokens_.bytes_used() / page_size();
    return use;
}

Engine::Statistics Engine::statistics() const {
    return {faults_taken_,         outbox_.messages_sent(),     outbox_.bytes_sent(), turns_.statistics(),
            hints_.pages_hinted(), fetcher_.groups_requested(), pages_replayed_};
}

} // namespace yasmin::runtime
