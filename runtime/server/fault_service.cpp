#include "runtime/server/fault_service.hpp"

#include "runtime/profile/page_recorder.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {
namespace {

// A thread that has not run by then may be stopped, and others must not wait for it. If nobody wants its
// pages, it is forgotten after this time too.
constexpr Duration kLongestHold = 10ms;

} // namespace

void FaultService::Hold::end() {
    if (segment) std::exchange(segment, nullptr)->pages().let_go(page, level);
}

void FaultService::resume(HostedSegment& segment, View& view, const Fault& fault, std::uint64_t page) {
    const Access access = segment.pages().access(page);
    const Run run = segment.pages().held_around(page, access);
    if (profile::page_recorder)
        profile::page_recorder->note_served(view, fault, segment.plan(), segment.frames(),
                                            access == Access::write);
    view.resume(fault, {segment.plan().base + run.first * page_size(), run.count * page_size()}, access);
}

void FaultService::take(HostedSegment& segment, View& view, int process, const Fault& fault) {
    const std::uint64_t page = (fault.address - segment.plan().base) / page_size();
    if (segment.pages().access(page) >= fault.need) return resume(segment, view, fault, page);

    Thread& thread =
        threads_.try_emplace({&view, fault.thread}, Thread{ThreadWatch(process, fault.thread)}).first->second;
    const Hold hold{&segment, page, fault.need};
    thread.lower_hold.end();
    // A thread that was still waiting has been interrupted by a signal, and will fault there again.
    if (thread.hold.segment && !thread.waiting && thread.hold.place() < hold.place()) {
        thread.lower_hold = thread.hold;
    } else {
        thread.hold.end();
    }
    segment.pages().hold(page, fault.need);
    thread.hold = hold;
    thread.view = &view;
    thread.fault = fault;
    thread.watched = false;
    waiting_ += !std::exchange(thread.waiting, true);
    segment.frames().favour(view);
    segment.fetch(fault.address - segment.plan().base, fault.need, view);
}

bool FaultService::resume_ready() {
    if (waiting_ == 0) return false;
    const std::size_t before = waiting_;
    for (auto& [id, thread] : threads_) {
        if (!thread.waiting) continue;
        const Hold& hold = thread.hold;
        hold.segment->pages().want({hold.page}, hold.level);
        if (hold.segment->pages().access(hold.page) < hold.level) continue;
        thread.waiting = false;
        --waiting_;
        thread.woken = Clock::now();
        thread.running_since = thread.watched ? kNever : thread.woken;
        resume(*hold.segment, *thread.view, thread.fault, hold.page);
    }
    return waiting_ < before;
}

void FaultService::watch_sleepers() {
    if (waiting_ == 0) return;
    for (auto& [id, thread] : threads_) {
        if (thread.waiting && !std::exchange(thread.watched, true)) thread.watch.note_asleep();
    }
}

Time FaultService::hold_ends(Thread& thread, Time now) {
    if (!thread.hold.contested() && !thread.lower_hold.contested()) return thread.woken + kLongestHold;
    const Duration hold = settings().hold;
    if (thread.running_since == kNever) {
        if (now < thread.woken + hold) return thread.woken + hold;
        const std::optional<Duration> delay = thread.watch.wake_delay();
        if (!delay) return std::min(now + hold + (now - thread.woken) / 4, thread.woken + kLongestHold);
        thread.running_since = std::min(thread.woken + *delay, now);
    }
    return thread.running_since + hold;
}

void FaultService::end_holds(Thread& thread) {
    thread.lower_hold.end();
    thread.hold.end();
    waiting_ -= std::exchange(thread.waiting, false);
}

Time FaultService::expire_holds() {
    if (threads_.size() == waiting_) return kNever;
    const Time now = Clock::now();
    Time next = kNever;
    for (auto entry = threads_.begin(); entry != threads_.end();) {
        Thread& thread = entry->second;
        Time due = thread.waiting ? kNever : hold_ends(thread, now);
        if (due <= now) {
            end_holds(thread);
            due = thread.woken + kLongestHold;
        }
        if (due <= now) {
            entry = threads_.erase(entry);
        } else {
            next = std::min(next, due);
            ++entry;
        }
    }
    return next;
}

void FaultService::forget(const HostedSegment& segment, const View& view) {
    for (auto& [id, thread] : threads_) {
        if (thread.view != &view) continue;
        if (thread.lower_hold.segment == &segment) thread.lower_hold.end();
        if (thread.hold.segment == &segment) end_holds(thread);
    }
}

} // namespace yasmin::runtime
