#include "tests/simulation/thread.hpp"

namespace yasmin::runtime::simulation {

void Thread::start(std::function<Task(Thread&)> body) {
    body_ = std::move(body);
    task_ = body_(*this);
    blocked_at_ = task_.start();
    wake();
}

void Thread::block_at(std::coroutine_handle<> point, Time deadline) {
    blocked_at_ = point;
    ++blocks_;
    if (deadline == kNever) return;
    cluster.at(deadline, [this, which = blocks_] {
        if (which == blocks_) wake();
    });
}

void Thread::wake() {
    if (!blocked_at_) return;
    wake_delay_.reset();
    const Duration delay = cluster.pick_time(1us, cluster.pick(16) == 0 ? 1ms : 10us); // for a processor
    cluster.at(cluster.now() + delay, [this, point = std::exchange(blocked_at_, {}), woken = cluster.now()] {
        run_from(point, woken);
    });
}

void Thread::run_from(std::coroutine_handle<> point, Time woken) {
    if (rank.stopped_until == kNever) return;
    if (rank.stopped_until > cluster.now())
        return cluster.at(rank.stopped_until, [=, this] { run_from(point, woken); });
    wake_delay_ = cluster.now() - woken;
    point.resume();
    host.wake_notified();
}

Task Thread::sleep(Duration time) { co_await block(cluster.now() + time); }

Task Thread::reach(Place place, std::size_t size, Access need) {
    const Memory& memory = host.segments.at(place.segment);
    const std::uint64_t first = place.offset / page_size(), end = divide_up(place.offset + size, page_size());
    for (std::uint64_t page = first; page < end;) {
        if (memory.allows(rank.local, page, need)) {
            ++page;
            continue;
        }
        co_await take_fault({place.segment, std::max(place.offset, page * page_size())}, need);
        page = first;
    }
}

Task Thread::take_fault(Place place, Access need) {
    const Fault fault{cluster.plans[place.segment - 1].base + place.offset, number_, need,
                      host.segments.at(place.segment).is_present(place.offset / page_size())};
    cluster.call_server(rank,
                        [this, fault](Engine& engine) { engine.on_fault(rank.local, fault, cluster.now()); });
    const Time since = cluster.now();
    const bool takes_signal = signal_handler && !in_handler_ && cluster.pick(8) == 0;
    awaited_address_ = fault.address;
    co_await block(takes_signal ? since + cluster.pick_time(1us, cluster.config.most_delay) : kNever);
    if (std::exchange(awaited_address_, 0) == 0) {
        if (on_fault_served) on_fault_served(since);
        co_return;
    }
    in_handler_ = true;
    co_await signal_handler();
    in_handler_ = false;
}

void Thread::resume_from(const Fault& fault) {
    if (awaited_address_ / page_size() != fault.address / page_size()) return;
    awaited_address_ = 0;
    wake();
}

LockWord Thread::word_at(Place place) const {
    return {host.segments.at(place.segment).lock_words()[place.offset / SegmentPlan::kLockSize], true, place};
}

Task Thread::lock(Place place, Access access, bool trying, Time deadline, bool& locked) {
    const LockWord word = word_at(place);
    const PageToken page_token = PageToken::of(host.segments.at(place.segment).page_tokens(),
                                               cluster.plans[place.segment - 1], place.offset, rank.host);
    if (cluster.pick(16) == 0) { // as if it were stopped inside the claim
        page_token.word += PageToken::kClaimer;
        co_await sleep(1us);
        page_token.word -= PageToken::kClaimer;
    }
    if (!(word.word & LockWord::kKnown)) rank.locks->claim(word, page_token);
    if ((locked = word.lock_quickly(access))) co_return void(++locks_held_);
    if (cluster.pick(4) == 0)
        co_await sleep(1us); // the word may change, or be cleared, before the slow steps
    HostLocks::Acquisition acquisition(*rank.locks, word, host.lot().slot(rank.local, number_), access,
                                       trying, {number_, locks_held_ > 0});
    while (!acquisition.advance()) {
        if (cluster.now() >= deadline) {
            acquisition.give_up();
            continue;
        }
        event_count_ = acquisition.event_count();
        prepared_ = event_count_->prepare_wait();
        co_await block(deadline);
        std::exchange(event_count_, nullptr)->end_wait();
    }
    locked = acquisition.succeeded();
    locks_held_ += locked;
}

Task Thread::lock(Place place, Access access) {
    bool locked = false;
    co_await lock(place, access, false, kNever, locked);
    if (!locked) fail("a lock with no deadline has failed");
}

void Thread::wake_if_notified() {
    if (event_count_ && event_count_->has_moved_on(prepared_)) wake();
}

void Thread::unlock(Place place) {
    --locks_held_;
    const LockWord word = word_at(place);
    if (!word.unlock_quickly() && !rank.locks->unlock(word)) fail("a holder has lost its token");
}

Task Thread::await_signal(Place condition, Place mutex, Time deadline, bool& signalled) {
    request(home_of(condition), msg::AwaitSignal{condition});
    co_await await_replies(1, deadline);
    unlock(mutex);
    co_await await_replies(2, deadline);
    signalled = replies.result != 0;
    if (!signalled) send(home_of(condition), message_of(msg::CancelAwait{condition, id_}), {}, false);
    co_await lock(mutex, Access::write);
}

void Thread::signal(Place condition, bool all) {
    const bool synchronising = host.control_block().write_epoch.is_past(0);
    send(home_of(condition), message_of(msg::Signal{condition, all, synchronising}), {}, synchronising);
}

Task Thread::release(Place chunk) {
    using msg::HeapOperation;
    const SegmentPlan& plan = cluster.plans[chunk.segment - 1];
    const Layout::Part& part = plan.layout.home_of(chunk.offset);
    Memory& memory = cluster.hosts[part.host].segments.at(plan.id);
    const std::uint32_t number = (chunk.offset - part.start) / HeapOperation::kChunk;
    if (part.host == rank.host) {
        memory.excess.push_back(number);
    } else {
        request(part.host, msg::UseHeap{chunk}, bytes_of(HeapOperation{HeapOperation::Op::free}),
                plan.is_lazy());
        co_await await_replies(plan.is_lazy() ? 2 : 1);
    }
    request(part.host, msg::UseHeap{{plan.id, part.start}},
            bytes_of(HeapOperation{HeapOperation::Op::release_excess}), plan.is_lazy());
    co_await await_replies(plan.is_lazy() ? 2 : 1);
    if (!memory.released.erase(number)) fail("a release is answered before it is complete");
}

Task Thread::barrier() {
    cluster.call_server(rank, [this](Engine& engine) { engine.on_barriers(1, cluster.now()); });
    if (notices_.must_collect(host.control_block().write_epoch)) {
        request(rank.host, msg::CollectNotices{}, std::as_bytes(std::span(notices_.at_server())));
        co_await await_replies(1);
        notices_.take_from_server(replies.bytes);
    }
    const Notices own = notices_.for_leaders();
    const Message arrival = message_of(msg::Collective{0, ++barriers_});
    for (const SimulatedHost& other : cluster.hosts) {
        if (&other != &host)
            cluster.send(rank.number, other.ranks[0]->number, arrival, std::as_bytes(std::span(own)));
    }
    const auto is_current = [this](const Arrival& one) { return one.barrier == barriers_; };
    const std::function<bool()> all_have_come = [&] {
        return std::count_if(arrivals_.begin(), arrivals_.end(), is_current) == cluster.topology.hosts - 1;
    };
    co_await await(all_have_come);
    for (const Arrival& one : arrivals_) {
        if (is_current(one)) notices_.take_from_leader(one.notices);
    }
    arrivals_.remove_if(is_current);
    notices_.note_exchanged();
    if (!notices_.has_any_for_server()) co_return;
    const Notices learnt = notices_.take_for_server();
    request(rank.host, msg::ApplyNotices{}, std::as_bytes(std::span(learnt)));
    co_await await_replies(1);
}

void Thread::send(Host to, const Message& message, Bytes payload, bool synchronising) {
    if (!synchronising) return cluster.send(rank.number, cluster.topology.server_of(to), message, payload);
    std::vector<std::byte> contents = copy_of(bytes_of(message));
    contents.insert(contents.end(), payload.begin(), payload.end());
    send(rank.host, message_of(msg::Synchronise{to, rank.number}), contents, false);
}

Task Thread::await(std::function<bool()> done, Time deadline) {
    awaits_message_ = true;
    while (!done() && cluster.now() < deadline) co_await block(deadline);
    awaits_message_ = false;
}

Task Thread::await_replies(int count, Time deadline) {
    return await([this, count] { return replies.count >= count; }, deadline);
}

void Thread::deliver(Rank& rank, const Message& message, Bytes payload) {
    Thread* thread = rank.threads.at(0);
    if (message.kind == msg::Collective::kKind) {
        thread->arrivals_.push_back({body_of<msg::Collective>(message).signature, copy_of(payload)});
    } else {
        const auto reply = body_of<msg::Reply>(message);
        thread = rank.threads.at(reply.id % kMostThreads);
        if (reply.id != thread->id_) return;
        Replies& all = thread->replies;
        if (!payload.empty() && reply.in_buffer != all.bytes.size())
            fail("the pieces of a reply are out of order");
        ++all.count;
        all.result |= reply.result;
        all.bytes.insert(all.bytes.end(), payload.begin(), payload.end());
    }
    if (thread->awaits_message_) thread->wake();
}

} // namespace yasmin::runtime::simulation
