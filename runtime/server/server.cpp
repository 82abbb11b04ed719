// The server's loop, and how it ends a job. rank_requests.cpp has what local ranks ask of it.
#include "runtime/server/server.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "runtime/profile/page_recorder.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/scheduling.hpp"
#include "runtime/support/stuck_latch.hpp"

namespace yasmin::runtime {
namespace {

// Long enough for a launcher that has seen a rank die to end the job with that rank's status.
constexpr Duration kGrace = 2s;

} // namespace

Server::Server(const Seat& seat, Fd listener) : seat_(seat), listener_(std::move(listener)) {
    const auto create = [&](Id name, std::size_t size) {
        files_[name] = {make_memory_file("yasmin", size), seat.local_ranks};
        return Mapping::of_file(files_[name].file.get(), size);
    };
    control_block_ = create(kControlBlockId, ControlBlock::size_for(seat.local_ranks));
    parking_lot_ = create(kParkingLotId, ParkingLot::size_for(seat.local_ranks));
    poller_.add(listener_.get(), kListener);

    clock_.reset(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "cannot create a timer"));
    poller_.add(clock_.get(), kClock);
    look_for_hang();
}

/// Polling answers several times as fast as waking does, but a poller that competes with a computing rank
/// gets its turn only once in a time slice. So it polls only on a processor that would otherwise idle.
bool Server::may_poll() const {
    return memory_ && (has_spare_processor_ || memory_->a_thread_waits() ||
                       control_block().sleepers.load(std::memory_order_relaxed) > 0);
}

bool Server::handle(std::span<const epoll_event> events) {
    std::size_t fruitless = 0;
    for (const epoll_event& event : events) {
        auto* rank = reinterpret_cast<LocalRank*>(event.data.u64 & ~kSourceMask);
        switch (event.data.u64 & kSourceMask) {
            case kListener: admit(); break;
            case kClock: look_for_hang(); break;
            case kNetwork: fruitless += !endpoint_->poll(); break;
            case kRankLine: hear(*rank); break;
            default:
                if (!rank->view) break;
                if (const auto reason = memory_->serve_faults(*rank))
                    end_job(AbortReason::because(*reason), true);
        }
    }
    return events.size() > fruitless;
}

void Server::run() {
    ask_for_prompt_wakeups();
    watch_for_stuck_latches(kGrace, [this] { give_up_if_a_rank_died(); });
    SpinBudget spin_budget(settings().spin);
    Time due = kNever;
    bool polling = false;
    while (present_ > 0 || (admitted_ < seat_.local_ranks && !aborting_)) {
        const bool could_poll = may_poll();
        const bool busy =
            polling ? endpoint_->quick_poll() || handle(poller_.ready()) : handle(poller_.wait(due));
        due = dismissal_;
        if (memory_) {
            due = std::min(due, memory_->follow_up());
            endpoint_->flush();
            memory_->after_sending();
        }
        if (dismissal_ != kNever && Clock::now() >= dismissal_) dismiss_ranks();
        if (busy) spin_budget.renew();
        if (busy && preemption_helper_ && !could_poll && !may_poll())
            preemption_helper_->cover(); // the time was a rank's
        polling = may_poll() && spin_budget.yield();
        control_block().server_borrows.store(polling && !has_spare_processor_, std::memory_order_relaxed);
    }
    if (memory_) close_and_wait(*endpoint_);
}

void Server::receive(Node from, const Message& message, Bytes payload) {
    if (message.kind == kAbort) {
        end_job(take<AbortReason>(payload), false);
    } else if (message.kind == kLongCall) {
        judge(take<HangDetector::Report>(payload));
    } else if (message.kind != kGreeting) {
        memory_->receive(from, message, payload);
    }
}

void Server::look_for_hang() {
    const itimerspec next_look{.it_value = to_timespec(1s)};
    timerfd_settime(clock_.get(), 0, &next_look, nullptr);
    for (const LocalRank& rank : ranks_) {
        if (rank.rank < 0 || !rank.line) continue;
        const auto report =
            hang_detector_.look_at(rank.local, rank.rank, control_block().world_call(rank.local));
        if (report && seat_.host == 0) judge(*report);
        if (report && seat_.host != 0)
            endpoint_->send(address_table_.server_of(0), {.kind = kLongCall}, bytes_of(*report));
    }
}

void Server::judge(const HangDetector::Report& report) {
    if (const std::optional<int> finished = hang_detector_.compare(report))
        end_job(AbortReason::for_abandoned_call(*finished), true);
}

void Server::lost(Node node, std::string_view reason) {
    end_job(AbortReason::for_lost(address_table_, seat_.host, node, reason), true);
}

void Server::end_job(const AbortReason& abort_reason, bool tell_other_hosts) {
    if (std::exchange(aborting_, true)) return;
    AbortReason& posted = control_block().abort_reason = abort_reason;
    posted.reason.back() = 0;
    if (profile::page_recorder) profile::page_recorder->note_abort(posted.reason.data());
    // One host prints the reason. One that has lost another by itself cannot count on being heard.
    const bool cut_off = tell_other_hosts && abort_reason.lost_host != AbortReason::kNoHost &&
                         abort_reason.lost_host != seat_.host;
    const std::uint32_t speaker = abort_reason.lost_host == 0 && seat_.hosts > 1 ? 1 : 0;
    control_block().reason_unprinted = cut_off || seat_.host == speaker;
    dismissal_ = Clock::now() + (abort_reason.after_grace ? kGrace : 0s);
    if (!tell_other_hosts || !memory_) return;
    for (std::uint32_t host = 0; host < seat_.hosts; ++host) {
        if (host != seat_.host && host != abort_reason.lost_host)
            endpoint_->send(address_table_.server_of(host), {.kind = kAbort}, bytes_of(abort_reason));
    }
    endpoint_->flush();
}

/// A rank may have been killed with a latch that the server needs. The server cannot go on then.
void Server::give_up_if_a_rank_died() {
    for (const LocalRank& rank : ranks_) {
        pollfd line{.fd = rank.line.get(), .events = POLLRDHUP};
        if (!aborting_ && poll(&line, 1, 0) <= 0) continue;
        end_job(death_of(rank), true);
        dismiss_ranks();
        _exit(1);
    }
}

void Server::dismiss_ranks() {
    dismissal_ = kNever;
    control_block().ended = true;
    for (const LocalRank& rank : ranks_) shutdown(rank.line.get(), SHUT_WR);
}

} // namespace yasmin::runtime
