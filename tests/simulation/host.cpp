// What the server does for the engine, done in memory.
#include <bit>

#include "tests/simulation/thread.hpp"

namespace yasmin::runtime::simulation {

Memory::Memory(Cluster& cluster, Host host, const SegmentPlan& plan)
    : cluster_(cluster),
      host_(host),
      plan_(plan),
      bytes_(Mapping::zeroes(plan.mapped_size())),
      present_(plan.mapped_size() / page_size()),
      protected_(cluster.config.ranks_per_host[host], present_),
      lock_words_(plan.lock_words_size() / sizeof(std::uint32_t)),
      page_tokens_(present_.size()) {}

void Memory::require(Run pages, bool present) const {
    for (std::uint64_t page = pages.first; page < pages.end(); ++page) {
        if (present_.at(page) != present) fail("page {} is {}", page, present ? "absent" : "installed twice");
    }
}

void Memory::protect(LocalRank rank, Run pages, bool on) {
    std::fill_n(protected_[rank].begin() + pages.first, pages.count, on);
}

void Memory::install(Run pages, Bytes contents, Access access) {
    require(pages, false);
    std::fill_n(present_.begin() + pages.first, pages.count, true);
    const bool is_dropped = cluster_.config.defect == Defect::drops_pages_of_the_dead &&
                            cluster_.hosts[host_].ranks[favoured_]->stopped_until == kNever;
    std::byte* const frames = bytes_.data() + pages.first * page_size();
    contents.empty() || is_dropped ? void(std::memset(frames, 0, pages.count * page_size()))
                                   : copy_bytes(frames, contents);
    for (LocalRank rank = 0; rank < protected_.size(); ++rank) {
        if (access == Access::read || rank == favoured_) protect(rank, pages, access == Access::read);
    }
}

void Memory::write_protect(Run pages) {
    require(pages, true);
    if (cluster_.config.defect == Defect::no_write_protection) return;
    for (LocalRank rank = 0; rank < protected_.size(); ++rank) protect(rank, pages, true);
}

void Memory::allow_writes(Run pages) {
    require(pages, true);
    for (LocalRank rank = 0; rank < protected_.size(); ++rank) protect(rank, pages, false);
}

void Memory::remove(Run pages) {
    require(pages, true);
    std::fill_n(present_.begin() + pages.first, pages.count, false);
    std::memset(bytes_.data() + pages.first * page_size(), 0xdd, pages.count * page_size());
}

void Memory::resume(LocalRank rank, const Fault& fault, Run pages, Access access) {
    require(pages, true);
    if (access == Access::write && fault.was_mapped) protect(rank, pages, false);
    cluster_.hosts[host_].ranks[rank]->threads.at(fault.thread)->resume_from(fault);
}

void Memory::read(std::uint64_t offset, std::span<std::byte> to) const {
    require({offset / page_size(), divide_up(offset % page_size() + to.size(), page_size())}, true);
    copy_bytes(to.data(), {bytes_.data() + offset, to.size()});
    cluster_.check_coherent(plan_.id, offset, to);
}

void Memory::write(std::uint64_t offset, Bytes from) {
    require({offset / page_size(), divide_up(offset % page_size() + from.size(), page_size())}, true);
    copy_bytes(bytes_.data() + offset, from);
    copy_bytes(cluster_.truth(plan_.id) + offset, from);
}

void Memory::clear_lock_words(std::uint64_t page) {
    const std::size_t count = page_size() / sizeof(std::uint32_t);
    for (auto& word : std::span(lock_words_).subspan(page * count, count))
        word.store(0, std::memory_order_relaxed);
}

std::size_t Memory::lock_pages_in_use() const {
    std::set<std::size_t> pages;
    for (std::size_t word = 0; word < lock_words_.size(); ++word) {
        if (lock_words_[word] != 0) pages.insert(word * sizeof(std::uint32_t) / page_size());
    }
    return pages.size();
}

bool Memory::try_heap(std::size_t, Node, FunctionRef<void(HeapCall)> use) {
    using msg::HeapOperation;
    using Op = HeapOperation::Op;
    const auto call = [&](const HeapOperation& operation, std::uint64_t offset) -> std::uint64_t {
        if (operation.op == Op::allocate) return ++blocks_allocated;
        if (operation.op == Op::free) excess.push_back(offset / HeapOperation::kChunk);
        if (operation.op == Op::note_released) released.insert(offset / HeapOperation::kChunk);
        if (operation.op != Op::withdraw_excess || excess.empty()) return 0;
        const HeapOperation::ChunkRun run{excess.front(), 1};
        excess.pop_front();
        if (cluster_.config.defect == Defect::skips_releases) return released.insert(run.first), 0;
        return std::bit_cast<std::uint64_t>(run);
    };
    if (!heap_is_busy) use(call);
    return !heap_is_busy;
}

SimulatedHost::SimulatedHost(Cluster& cluster, Host self)
    : cluster_(cluster),
      self_(self),
      control_block_(Mapping::zeroes(ControlBlock::size_for(cluster.config.ranks_per_host[self]))),
      lot_(Mapping::zeroes(ParkingLot::size_for(cluster.config.ranks_per_host[self]))),
      engine({{self, cluster.topology.hosts, cluster.topology.host_of_rank},
              cluster.config.cache_pages,
              10us,
              cluster.config.takes_turns,
              cluster.config.groups_misses,
              cluster.config.replays},
             *this, control_block().write_epoch) {}

void SimulatedHost::serve(FunctionRef<void()> event) {
    event();
    // A real server takes all that has arrived before it goes on.
    cluster_.pick(4) == 0 ? call_timer_at(cluster_.now() + cluster_.pick_time(1us, 20us)) : run_timer();
}

void SimulatedHost::call_timer_at(Time due) {
    if (due >= timer_due_) return;
    cluster_.at(timer_due_ = due, [this, due] {
        if (timer_due_ != due) return;
        timer_due_ = kNever;
        run_timer();
    });
}

void SimulatedHost::run_timer() {
    const Time due = engine.on_timer(cluster_.now());
    if (due <= cluster_.now()) fail("the engine has left work undone");
    if (due != kNever) call_timer_at(cluster_.config.defect == Defect::late_timers ? due + 2s : due);
    for (const Outgoing& next : std::exchange(queued_, {}))
        cluster_.send(cluster_.topology.server_of(self_), next.to, next.message, next.payload);
    wake_notified();
}

void SimulatedHost::wake_notified() {
    for (const Rank* rank : ranks) {
        for (Thread* thread : rank->threads) thread->wake_if_notified();
    }
}

std::byte* SimulatedHost::compose(Node to, const Message& message) {
    return queued_.emplace_back(Outgoing{to, message, std::vector<std::byte>(message.size)}).payload.data();
}

std::size_t SimulatedHost::backlog(Node node) const {
    std::size_t bytes = cluster_.backlog(cluster_.topology.server_of(self_), node);
    for (const Outgoing& next : queued_) bytes += next.to == node ? next.payload.size() : 0;
    return bytes;
}

void SimulatedHost::wake_lock_waiters(Place lock) {
    if (cluster_.config.defect != Defect::loses_wakeups) control_block().token_event(lock).notify();
}

std::optional<Duration> SimulatedHost::wake_delay(ThreadId thread) {
    return ranks[thread.rank]->threads.at(thread.thread)->wake_delay();
}

} // namespace yasmin::runtime::simulation
