#include "tests/simulation/random_program.hpp"

#include "runtime/transport/atomic.hpp"

namespace yasmin::runtime::simulation {
namespace {

constexpr std::size_t kCellBytes = 24; // at the start of each page, after which the remote sum lies
constexpr int kStepsPerBarrier = 10;
constexpr std::size_t kLoopRounds = 24;

} // namespace

Cluster::Config RandomProgram::choose_cluster(unsigned seed, Defect defect, std::uint32_t hosts) {
    std::mt19937 random(seed);
    Cluster::Config config{.seed = seed, .defect = defect};
    for (std::uint32_t host = hosts ? hosts : 2 + random() % 4; host > 0; --host)
        config.ranks_per_host.push_back(hosts ? 1 : 1 + random() % 2);
    config.cache_pages = std::size_t{4} << random() % 9;
    const Duration delays[] = {5us, 50us, 2ms, 2ms};
    config.most_delay = delays[random() % 4];
    config.least_delay = random() % 4 == 0 ? config.most_delay / 2 : 5us;
    config.least_delay = std::max<Duration>(config.least_delay, 5us);
    config.backlog_factor = random() % 4 == 0 ? 1000 : 1;
    return config;
}

RandomProgram::RandomProgram(unsigned seed, Defect defect, std::uint32_t hosts)
    : cluster(choose_cluster(seed, defect, hosts)),
      coherent_(cluster.add_segment(SCI_COHERENT, std::uint64_t{2} << cluster.pick(7), 1 + cluster.pick(8))),
      lazy_(cluster.add_segment(SCI_RELEASE, 16 + cluster.pick(16), 1 + cluster.pick(4))),
      explicit_(cluster.add_segment(SCI_EXPLICIT, 32, 1 + cluster.pick(8))) {
    const std::uint64_t lazy_pages = std::uint64_t{1} << cluster.pick(5);
    std::set<Place> places;
    const auto new_lock = [&] {
        const SegmentPlan& plan = cluster.plans[cluster.pick(2)];
        Place place{plan.id, cluster.pick(plan.layout.size / page_size()) * page_size()};
        while (!places.insert(place).second) place.offset += SegmentPlan::kLockSize;
        return Lock{place, {new_cell(cluster.pick(lazy_pages)), new_cell(cluster.pick(lazy_pages))}};
    };
    turn_mutex_ = new_lock();
    turn_condition_ = new_lock().place;
    for (std::size_t count = 1 + cluster.pick(6); count > 0; --count) locks_.push_back(new_lock());
    for (std::uint64_t offset = 0; offset < explicit_.layout.size; offset += 1024)
        lock_array_.push_back({{explicit_.id, offset}});
    const SegmentPlan& heap = cluster.add_heap(cluster.pick(2) ? SCI_COHERENT : SCI_RELEASE);
    for (std::size_t count = 1 + cluster.pick(4); blocks_.size() < count;) {
        const Place block{heap.id, blocks_.size() * msg::HeapOperation::kChunk};
        Lock& lock = blocks_.emplace_back(
            Lock{.place = {explicit_.id, 8 + blocks_.size() * page_size()}, .block = block});
        // A walk to either end has the next block prefetched.
        const std::uint64_t start = cluster.pick(2) ? 0 : msg::HeapOperation::kChunk - 3 * page_size();
        for (std::uint64_t page = 0; page < 3; ++page)
            lock.cells.push_back({{heap.id, block.offset + start + page * page_size()}});
        if (start == 0) std::reverse(lock.cells.begin(), lock.cells.end());
    }
    for (Host host = 0; host < cluster.hosts.size(); ++host) { // often in a page that only this host writes
        const std::uint64_t page = cluster.pick(lazy_.layout.size / page_size());
        barrier_cells_.push_back({new_cell(page), new_cell(page)});
    }
    if (cluster.pick(3) == 0) plan_loop();
    for (const Rank& rank : cluster.ranks) {
        for (std::size_t count = hosts ? 1 : 1 + cluster.pick(2); count > 0; --count)
            cluster.add_thread(rank.number);
    }
}

RandomProgram::Cell RandomProgram::new_cell(std::uint64_t page) {
    std::uint64_t offset = page * page_size();
    while (!used_bytes_.insert(offset).second) {
        if (++offset % page_size() == kCellBytes) offset = round_up(offset, page_size()) % lazy_.layout.size;
    }
    return {{lazy_.id, offset}};
}

void RandomProgram::plan_loop() {
    const std::uint64_t pages =
        std::min<std::uint64_t>(coherent_.layout.size / page_size(), 2 * cluster.hosts.size());
    loop_.resize(1 + cluster.pick(3));
    for (std::vector<LoopAccess>& phase : loop_) {
        for (std::size_t count = 1 + cluster.pick(2 * cluster.hosts.size()); count > 0; --count) {
            phase.push_back({static_cast<Host>(cluster.pick(cluster.hosts.size())),
                             {coherent_.id, cluster.pick(pages) * page_size()},
                             cluster.pick(2) ? Access::write : Access::read,
                             cluster.pick(8) == 0 ? &blocks_[cluster.pick(blocks_.size())] : nullptr});
        }
    }
}

void RandomProgram::plan_disturbances() {
    const auto some_time = [&] {
        return cluster.now() + cluster.pick_time(100us, 200 * cluster.config.most_delay);
    };
    for (std::size_t count = cluster.pick(4); count > 0; --count) {
        Rank& rank = cluster.ranks[cluster.pick(cluster.ranks.size())];
        const Time start = some_time(), end = start + cluster.pick_time(1ms, 100s);
        stops_[rank.number].push_back({start, end});
        cluster.at(start, [&rank, end] { rank.stopped_until = std::max(rank.stopped_until, end); });
    }
    for (std::size_t count = cluster.pick(4); count > 0; --count) {
        SimulatedHost& host = cluster.hosts[cluster.pick(cluster.hosts.size())];
        const std::size_t pages = std::size_t{4} << cluster.pick(9);
        const auto hold_misses = [this, &host](bool hold) {
            host.serve([&] { host.engine.hold_misses(hold, cluster.now()); });
        };
        const Time start = some_time();
        cluster.at(start, [=] { hold_misses(true); });
        cluster.at(start + cluster.pick_time(1us, 1ms), [=, &host] {
            host.serve([&] { host.engine.set_cache_pages(pages); });
            hold_misses(false);
        });
    }
    if (cluster.pick(8) != 0) return;
    // The others go on until the job is ended.
    Rank& rank = cluster.ranks[cluster.pick(cluster.ranks.size())];
    death_ = some_time();
    cluster.at(death_, [&rank] { rank.stopped_until = kNever; });
}

void RandomProgram::run(int steps_per_thread) {
    plan_disturbances();
    for (const std::unique_ptr<Thread>& thread : cluster.threads) {
        thread->signal_handler = [this, &own = *thread] { return access_coherent(own); };
        thread->on_fault_served = [this, &own = *thread](Time since) {
            check_delay(own, since, page_bound(), false, "a page");
        };
        thread->start([=, this](Thread& own) { return live(own, steps_per_thread); });
    }
    if (death_ != kNever) return cluster.run(death_ + 1s);
    const auto has_finished = [](const std::unique_ptr<Thread>& thread) { return thread->has_finished(); };
    for (const Time end = cluster.now() + 1h;
         !std::all_of(cluster.threads.begin(), cluster.threads.end(), has_finished);) {
        if (cluster.next_event() > end) fail("a thread never ends");
        cluster.run(cluster.next_event());
    }
    if (!sums_seen_.empty() && *sums_seen_.rbegin() != sums_seen_.size() - 1)
        fail("an atomic has skipped a value");
    leave_segments(cluster.pick(2) == 0);
}

/// Rank by rank, while prefetches and pins may be left.
void RandomProgram::leave_segments(bool retiring) {
    for (const Rank& rank : cluster.ranks) {
        SimulatedHost& host = cluster.hosts[rank.host];
        if (host.reclaimed > 0) fail("a segment is reclaimed while a rank has it");
        for (const SegmentPlan& plan : cluster.plans) {
            host.serve([&] { host.engine.detach(rank.local, plan.id, retiring); });
            if (retiring && &rank == host.ranks.back()) {
                cluster.send(rank.number, cluster.topology.server_of(rank.host),
                             message_of(msg::Retire{{plan.id}}), {});
            }
        }
        cluster.run(cluster.now() + cluster.config.most_delay);
    }
    if (!retiring) return;
    cluster.run(cluster.now() + 1000s);
    for (const SimulatedHost& host : cluster.hosts) {
        if (host.reclaimed != cluster.plans.size()) fail("a retired segment is never reclaimed");
    }
}

/// Each other thread may be served first, and keep the page for the longest time that a pin lasts.
Duration RandomProgram::page_bound() const {
    return cluster.threads.size() * (Faults::kLongestPin + 4 * cluster.config.most_delay);
}

void RandomProgram::check_delay(const Thread& thread, Time since, Duration bound, bool any_rank,
                                const char* what) {
    if (cluster.now() >= death_) return;
    Duration delay = cluster.now() - since;
    for (const auto& [rank, stops] : stops_) {
        for (const Interval& stop : stops) {
            if (any_rank || rank == thread.rank.number)
                delay -=
                    std::max(std::min(stop.end, cluster.now()) - std::max(stop.start, since), Duration{});
        }
    }
    for (const SimulatedHost& host : cluster.hosts) {
        if (host.engine.statistics().turns.delay > 0ns && (any_rank || &host == &thread.host))
            bound += Turns::kLongestDelay;
    }
    if (delay > bound) fail("{} took {} us, beyond the bound of {}", what, delay / 1us, bound / 1us);
}

Task RandomProgram::live(Thread& thread, int steps) {
    const bool leads = thread.rank.local == 0 && thread.rank.threads[0] == &thread;
    for (int done = 1; done <= steps; ++done) {
        co_await thread.sleep(cluster.pick_time(1us, cluster.config.most_delay));
        co_await step(thread);
        if (leads && done % kStepsPerBarrier == 0) co_await pass_barrier(thread, done / kStepsPerBarrier);
        if (leads && done == kStepsPerBarrier && !loop_.empty()) co_await repeat_loop(thread);
    }
}

/// Sets off grouping and replay, which the other threads and a few random steps then disturb.
Task RandomProgram::repeat_loop(Thread& thread) {
    for (std::size_t phase = 0; phase < kLoopRounds * loop_.size(); ++phase) {
        co_await thread.barrier();
        for (const LoopAccess& access : loop_[phase % loop_.size()]) {
            if (access.host != thread.rank.host) continue;
            Task use = access.block ? use_lock(thread, *access.block)
                                    : access_coherent(thread, access.place, access.need);
            co_await use;
        }
        if (cluster.pick(8) == 0) co_await step(thread);
    }
}

Task RandomProgram::step(Thread& thread) {
    switch (cluster.pick(20)) {
        case 19: return hint(thread);
        case 0: return walk_coherent(thread);
        case 1: return walk_locks(thread);
        case 2: return add_remotely(thread);
        case 3: return transfer(thread);
        case 4: return allocate(thread);
        case 5:
        case 6: return take_turn(thread);
        case 7:
        case 8:
        case 9:
        case 10: return access_coherent(thread);
        case 11:
        case 12:
        case 13: return use_lock(thread, blocks_[cluster.pick(blocks_.size())]);
        default: return use_lock(thread, locks_[cluster.pick(locks_.size())]);
    }
}

Task RandomProgram::access_coherent(Thread& thread) {
    const std::uint64_t start = cluster.pick(coherent_.layout.size / page_size()) * page_size();
    const bool straddles = start > 0 && cluster.pick(4) == 0;
    return access_coherent(thread, {coherent_.id, straddles ? start - 4 : start + cluster.pick(64) * 8},
                           cluster.pick(2) ? Access::write : Access::read);
}

Task RandomProgram::access_coherent(Thread& thread, Place place, Access need) {
    co_await thread.reach(place, 8, need);
    cluster.check_coherent(place.segment, place.offset, {thread.bytes_at(place), 8});
    ++checked_reads;
    if (need == Access::read) co_return;
    for (const SimulatedHost& other : cluster.hosts) {
        if (&other != &thread.host && other.segments.at(place.segment).is_present(place.offset / page_size()))
            fail("a page has a writer beside another holder");
    }
    const std::uint64_t value = cluster.pick(UINT64_MAX);
    copy_bytes(thread.bytes_at(place), bytes_of(value));
    copy_bytes(cluster.truth(place.segment) + place.offset, bytes_of(value));
}

/// In order, which sets off the prefetcher, or all over, which may thrash.
Task RandomProgram::walk_coherent(Thread& thread) {
    const Access need = cluster.pick(2) ? Access::write : Access::read;
    const bool in_order = cluster.pick(2);
    std::uint64_t offset = cluster.pick(coherent_.layout.size / page_size()) * page_size();
    for (std::size_t left = cluster.pick(24); left > 0; --left) {
        offset = (offset + page_size()) % coherent_.layout.size;
        const Place place{coherent_.id, offset};
        Task access = in_order ? access_coherent(thread, place, need) : access_coherent(thread);
        co_await access;
    }
}

/// About any segment, also past its end.
Task RandomProgram::hint(Thread& thread) {
    const SegmentPlan& plan = cluster.plans[cluster.pick(cluster.plans.size())];
    const msg::Prefetch hint{
        {plan.id, cluster.pick(plan.layout.size + 1)}, cluster.pick(16 * page_size()), cluster.pick(2)};
    cluster.call_server(thread.rank,
                        [this, hint](Engine& engine) { engine.on_request(hint, cluster.now()); });
    co_return;
}

Task RandomProgram::use_cell(Thread& thread, Cell& cell, Access need) {
    co_await thread.reach(cell.place, 1, need);
    YASMIN_LOG(debug, "rank {} uses lazy byte {} for {}", thread.rank.number, cell.place.offset,
               name_of(need));
    if (*thread.bytes_at(cell.place) != cell.value)
        fail("a read of {} page {} misses the last write", cell.place.segment == lazy_.id ? "lazy" : "heap",
             cell.place.offset / page_size());
    ++checked_reads;
    // With few values, a byte often returns to what it was.
    if (need == Access::write)
        *thread.bytes_at(cell.place) = cell.value = static_cast<std::byte>(cluster.pick(3));
}

Task RandomProgram::use_lock(Thread& thread, Lock& lock) {
    const Access access = cluster.pick(2) ? Access::write : Access::read;
    const bool trying = cluster.pick(4) == 0, timed = cluster.pick(3) == 0;
    const Time since = cluster.now();
    const Time deadline = timed ? since + cluster.pick_time(1us, 8 * cluster.config.most_delay) : kNever;
    bool locked = false;
    co_await thread.lock(lock.place, access, trying, deadline, locked);
    // A try waits for no holder, not even a stopped one. Others may wait for each thread's use of three
    // pages.
    trying ? check_delay(thread, since, page_bound(), false, "a try")
           : check_delay(thread, since, 3 * cluster.threads.size() * page_bound(), true, "a lock");
    if (!locked && !trying && !timed) fail("a lock with no deadline has failed");
    if (!locked) co_return;
    if (lock.writers > 0 || (access == Access::write && lock.readers > 0))
        fail("a lock has conflicting holders");
    int& holders = access == Access::write ? lock.writers : lock.readers;
    ++holders;
    for (Cell& cell : lock.cells) co_await use_cell(thread, cell, cluster.pick(4) ? access : Access::read);
    if (lock.block && access == Access::write && cluster.pick(3) == 0) co_await free_block(thread, lock);
    if (cluster.pick(4) == 0) co_await access_coherent(thread);
    if (cluster.pick(2) == 0) co_await thread.sleep(cluster.pick_time(1us, cluster.config.most_delay));
    --holders;
    thread.unlock(lock.place);
}

/// Tokens are requested ahead of such a walk, and it outgrows a small cache.
Task RandomProgram::walk_locks(Thread& thread) {
    for (std::size_t next = cluster.pick(lock_array_.size()), left = cluster.pick(12); left > 0; --left)
        co_await use_lock(thread, lock_array_[next++ % lock_array_.size()]);
}

/// A binary semaphore of a flag and a condition variable. If one signal is lost, a waiter may never end.
Task RandomProgram::take_turn(Thread& thread) {
    Cell& taken = turn_mutex_.cells[0];
    const Time deadline =
        cluster.pick(2) ? kNever : cluster.now() + cluster.pick_time(1us, 16 * cluster.config.most_delay);
    co_await thread.lock(turn_mutex_.place, Access::write);
    co_await use_cell(thread, taken, Access::read);
    for (bool signalled = true; taken.value != std::byte{0};) {
        co_await thread.await_signal(turn_condition_, turn_mutex_.place, deadline, signalled);
        if (!signalled) co_return thread.unlock(turn_mutex_.place);
        co_await use_cell(thread, taken, Access::read);
    }
    for (const std::byte value : {std::byte{1}, std::byte{0}}) {
        co_await thread.reach(taken.place, 1, Access::write);
        *thread.bytes_at(taken.place) = taken.value = value;
        thread.unlock(turn_mutex_.place);
        if (value == std::byte{0}) co_return thread.signal(turn_condition_, cluster.pick(8) == 0);
        co_await thread.sleep(cluster.pick_time(1us, 4 * cluster.config.most_delay));
        co_await thread.lock(turn_mutex_.place, Access::write);
    }
}

Task RandomProgram::pass_barrier(Thread& thread, int round) {
    co_await use_cell(thread, barrier_cells_[thread.rank.host][round % 2], Access::write);
    co_await thread.barrier();
    for (int reads = 0; reads < 3; ++reads)
        co_await use_cell(thread, barrier_cells_[cluster.pick(barrier_cells_.size())][round % 2],
                          Access::read);
}

Task RandomProgram::add_remotely(Thread& thread) {
    const Time since = cluster.now();
    const Atomic add{Atomic::Op::add, 8, 1};
    thread.request(0, msg::ApplyAtomic{{lazy_.id, kCellBytes}}, bytes_of(add), true);
    co_await thread.await_replies(1);
    check_delay(thread, since, page_bound(), false, "an atomic");
    if (!sums_seen_.insert(thread.replies.result).second) fail("an atomic read an old value");
}

/// The memory checks what the server reads, and notes what it writes.
Task RandomProgram::transfer(Thread& thread) {
    const Time since = cluster.now();
    const Place place{coherent_.id, cluster.pick(coherent_.layout.size)};
    const Layout::Extent extent = coherent_.layout.extent_at(place.offset);
    const std::size_t size = 1 + cluster.pick(extent.end - place.offset);
    const Host home = coherent_.layout.parts[extent.member].host;
    if (cluster.pick(2)) {
        thread.request(home, msg::WriteMemory{place},
                       std::vector(size, static_cast<std::byte>(cluster.pick(256))));
        co_await thread.await_replies(1);
    } else {
        thread.request(home, msg::ReadMemory{place}, bytes_of(msg::ReadExtent{size}));
        const std::function<bool()> has_all = [&] { return thread.replies.bytes.size() == size; };
        co_await thread.await(has_all);
    }
    check_delay(thread, since, (1 + divide_up(size, page_size())) * page_bound(), false, "a transfer");
}

/// In its own host's part the thread keeps the server out, also while it faults or is stopped.
Task RandomProgram::allocate(Thread& thread) {
    const SegmentPlan& plan = cluster.plans[cluster.pick(2)];
    const Place place{plan.id, plan.layout.home_of(cluster.pick(plan.layout.size)).start};
    const Host home = plan.layout.home_of(place.offset).host;
    if (home == thread.rank.host) {
        bool& is_busy = thread.host.segments.at(plan.id).heap_is_busy;
        if (std::exchange(is_busy, true)) co_return;
        co_await access_coherent(thread);
        is_busy = false;
        co_return;
    }
    const Time since = cluster.now();
    thread.request(home, msg::UseHeap{place}, bytes_of(msg::HeapOperation{}), plan.is_lazy());
    co_await thread.await_replies(plan.is_lazy() ? 2 : 1);
    check_delay(thread, since, 4 * page_bound(), true, "an allocation");
    Bytes bytes = thread.replies.bytes;
    if (!blocks_seen_.emplace(home, take<std::uint64_t>(bytes) * 2 + plan.is_lazy()).second)
        fail("a block is handed out twice");
}

/// The block is allocated again at once, by calloc, which writes nothing.
Task RandomProgram::free_block(Thread& thread, Lock& lock) {
    const Time since = cluster.now();
    co_await thread.release(*lock.block);
    check_delay(thread, since, 4 * page_bound(), false, "a release");
    for (Cell& cell : lock.cells) cell.value = {};
    for (Cell& cell : lock.cells) {
        if (cluster.pick(2)) co_await use_cell(thread, cell, Access::write);
    }
}

} // namespace yasmin::runtime::simulation
