#include "runtime/dsm/faults.hpp"

#include "runtime/support/invariant.hpp"

namespace yasmin::runtime {

void Faults::take(HostedSegment& segment, LocalRank rank, const Fault& fault) {
    const ThreadId id{rank, fault.thread};
    const std::uint64_t offset = fault.address - segment.plan.base;
    const Pin pin{&segment, offset / page_size(), fault.need};
    Pages& pages = *segment.pages;
    delayed_.erase(id);
    if (pages.access(pin.page) >= fault.need) return resume(segment, rank, fault, pin.page);
    const bool was_requested = pages.is_requested(pin.page);
    if (!was_requested &&
        (holds_misses_ || !turns_.admits({id, {segment.plan.id}, pin.place().offset, fault.need},
                                         [this, id] { retry_delayed(id); }))) {
        delayed_[id] = fault;
        return;
    }
    YASMIN_LOG(debug, "thread {} of local rank {} needs {:#x} for {}", id.thread, rank, fault.address,
               name_of(fault.need));

    Thread& thread = threads_.try_emplace(id, *this, id).first->second;
    // A thread that was still waiting has been interrupted by a signal, and will fault there again.
    const bool interrupted = thread.wait.has_value();
    if (!interrupted || thread.pin.place() != pin.place()) thread.since = timers_.now();
    stop_waiting(thread);
    unpin(thread, thread.lower_pin);
    if (thread.pin.segment && !interrupted && thread.pin.place() < pin.place()) {
        thread.lower_pin = thread.pin;
    } else {
        unpin(thread, thread.pin);
    }
    thread.pin = pin;
    pages.pin(pin.page, pin.level);
    pins_.emplace(pin.place(), id);
    thread.fault = fault;
    thread.watched = false;
    new_waiters_.push_back(id);

    fetcher_.fetch(id, segment, {offset, fault.need, was_requested}, timers_.now());
    await_page(thread);
}

void Faults::retry_delayed(ThreadId id) {
    const auto entry = delayed_.extract(id);
    HostedSegment* const segment = entry ? segments_.find(id.rank, entry.mapped().address) : nullptr;
    if (segment && segment->pages) take(*segment, id.rank, entry.mapped());
}

void Faults::hold_misses(bool hold) {
    if (!std::exchange(holds_misses_, hold) || hold) return;
    for (const auto& [id, fault] : std::map(delayed_)) retry_delayed(id);
}

void Faults::resume(HostedSegment& segment, LocalRank rank, const Fault& fault, std::uint64_t page) {
    const Access access = segment.pages->access(page);
    segment.memory.resume(rank, fault, segment.pages->held_around(page, access), access);
}

/// Resumes the thread if its page has come, and else enters it in the page's wait list.
void Faults::await_page(Thread& thread) {
    const Pin& pin = thread.pin;
    Pages& pages = *pin.segment->pages;
    const bool has_waited = thread.wait.has_value();
    stop_waiting(thread);
    pages.request({pin.page}, pin.level);
    if (pages.access(pin.page) < pin.level) {
        YASMIN_INVARIANT(pages.is_requested(pin.page));
        thread.wait = pages.wait_for(pin.page, [this, &thread] { await_page(thread); });
        ++waiting_;
        return thread.timer.set(kNever);
    }
    if (has_waited) turns_.note_served(thread.id, thread.since);
    thread.since = timers_.now();
    fetcher_.note_served(thread.id, thread.since);
    thread.running_since = thread.watched ? kNever : thread.since;
    thread.timer.set(pins_end(thread));
    resume(*pin.segment, thread.id.rank, thread.fault, pin.page);
}

void Faults::stop_waiting(Thread& thread) {
    if (!thread.wait) return;
    thread.pin.segment->pages->cancel(*std::exchange(thread.wait, {}));
    --waiting_;
}

void Faults::unpin(const Thread& thread, Pin& pin) {
    if (!pin.segment) return;
    pins_.erase({pin.place(), thread.id});
    std::exchange(pin.segment, nullptr)->pages->unpin(pin.page, pin.level);
}

void Faults::watch_new_waiters() {
    for (const ThreadId id : new_waiters_) {
        const auto found = threads_.find(id);
        if (found != threads_.end() && found->second.wait && !std::exchange(found->second.watched, true))
            platform_.watch_thread(id);
    }
    new_waiters_.clear();
}

std::vector<Faults::Thread*> Faults::served_pinners(Id segment, Run pages) {
    std::vector<Thread*> served;
    const Place start{segment, pages.first * page_size()}, end{segment, pages.end() * page_size()};
    for (auto pin = pins_.lower_bound({start, {0, INT32_MIN}}); pin != pins_.end() && pin->first < end;
         ++pin) {
        Thread& thread = threads_.at(pin->second);
        if (!thread.wait) served.push_back(&thread);
    }
    return served;
}

void Faults::note_contested(Id segment, Run pages) {
    for (Thread* thread : served_pinners(segment, pages)) thread->timer.set(timers_.now());
}

void Faults::end_spent_pins(Id segment, Run pages) {
    for (Thread* thread : served_pinners(segment, pages)) {
        if (pins_spent(*thread) > timers_.now()) continue;
        unpin(*thread, thread->lower_pin);
        unpin(*thread, thread->pin);
    }
}

Time Faults::pins_end(Thread& thread) {
    const bool is_contested = thread.pin.is_contested() || thread.lower_pin.is_contested();
    return is_contested ? pins_spent(thread) : thread.since + kLongestPin;
}

/// When to look again, if that is not known yet.
Time Faults::pins_spent(Thread& thread) {
    const Time now = timers_.now(), latest = thread.since + kLongestPin;
    if (thread.running_since == kNever) {
        if (now < thread.since + pin_time_) return thread.since + pin_time_;
        const std::optional<Duration> delay = platform_.wake_delay(thread.id);
        if (!delay)
            return std::min(now + std::max<Duration>(pin_time_, 1us) + (now - thread.since) / 4, latest);
        thread.running_since = std::min(thread.since + *delay, now);
    }
    return thread.running_since + pin_time_;
}

void Faults::review(Thread& thread) {
    const Time now = timers_.now();
    if (const Time end = pins_end(thread); end > now) return thread.timer.set(end);
    unpin(thread, thread.lower_pin);
    unpin(thread, thread.pin);
    if (const Time idle = thread.since + kLongestPin; idle > now) return thread.timer.set(idle);
    platform_.forget_thread(thread.id);
    threads_.erase(ThreadId(thread.id));
}

void Faults::forget(const HostedSegment& segment, LocalRank rank) {
    for (auto& [id, thread] : threads_) {
        if (id.rank != rank) continue;
        if (thread.lower_pin.segment == &segment) unpin(thread, thread.lower_pin);
        if (thread.pin.segment != &segment) continue;
        stop_waiting(thread);
        unpin(thread, thread.pin);
        thread.timer.set(timers_.now());
    }
}

void Faults::list_waits(Time begun_before, std::vector<LongWait>& waits) const {
    for (const auto& [id, thread] : threads_) {
        if (!thread.wait || thread.since > begun_before) continue;
        const Place page = thread.pin.place();
        waits.push_back({id, page, false, thread.pin.level, thread.pin.segment->home_of(page.offset)});
    }
}

bool Faults::still_waits(const LongWait& wait) const {
    const auto found = threads_.find(wait.thread);
    return found != threads_.end() && found->second.wait && found->second.pin.place() == wait.place;
}

} // namespace yasmin::runtime
