// The server's loop. rank_requests.cpp has what local ranks ask of it.
#include "runtime/server/server.hpp"

#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/unix_socket.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {

Server::Server(const Config& config, Fd first_rank)
    : config_(config),
      clock_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "cannot create a timer")),
      control_block_(create_control_block()),
      monitor_(config.host, config.hosts, control_block()),
      deadlocks_(config.host, config.hosts, config.local_ranks, control_block(), monitor_) {
    admit(std::move(first_rank));
    poller_.add(clock_.get(), kClock);
    tick();
    control_block().oom_kills = OomKills(host_oom_kills());
}

Mapping Server::create_control_block() {
    const std::size_t size = ControlBlock::size_for(config_.local_ranks);
    files_[kControlBlockId] = {make_memory_file("yasmin", size), config_.local_ranks};
    return Mapping::of_file(files_[kControlBlockId].file.get(), size);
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
        auto* client = reinterpret_cast<Client*>(event.data.u64 & ~kSourceMask);
        switch (event.data.u64 & kSourceMask) {
            case kListener:
                if (listener_)
                    admit(Fd(checked(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC),
                                     "cannot accept a rank")));
                break;
            case kClock: tick(); break;
            case kNetwork: fruitless += !endpoint_->poll(); break;
            case kRequests: read_request(*client); break;
            default:
                if (!client->socket) break;
                if (const auto reason = memory_->take_faults(client->local, *client->view))
                    monitor_.abort(AbortReason::because(*reason).caused_by(client->rank));
        }
    }
    return events.size() > fruitless;
}

void Server::run() {
    YASMIN_LOG(info, "serving {} of {} ranks, as host {} of {}", config_.local_ranks, config_.ranks,
               config_.host, config_.hosts);
    ask_for_prompt_wakeups();
    SpinBudget spin_budget(settings().spin);
    Time due = kNever;
    bool polling = false;
    while (present_ > 0 || (greeted_ < config_.local_ranks && !monitor_.is_aborting())) {
        const bool could_poll = may_poll();
        if (!polling && !could_poll && preemption_helper_) preemption_helper_->note_asleep();
        const bool busy =
            polling ? endpoint_->quick_poll() || handle(poller_.ready()) : handle(poller_.wait(due));
        due = memory_ ? memory_->proceed() : kNever;
        if (deadlocks_.is_active()) due = std::min(due, look_for_deadlock());
        if (monitor_.abort_time() != kNever && Clock::now() >= monitor_.abort_time()) end_ranks();
        due = std::min(due, monitor_.abort_time());
        if (busy) spin_budget.renew();
        if (busy && preemption_helper_ && !could_poll && !may_poll())
            preemption_helper_->cover(); // the time was a rank's
        polling = may_poll() && spin_budget.yield();
        control_block().server_borrows.store(polling && !has_spare_processor_, std::memory_order_relaxed);
    }
    if (memory_) close_and_wait(*endpoint_);
}

void Server::receive(Node from, const Message& message, Bytes payload) {
    const auto monitor = [&](const auto& body) { monitor_.take(body, payload); };
    if (!msg::dispatch<msg::Greeting, msg::Abort, msg::LongCall>(message, monitor) &&
        !deadlocks_.receive(from, message, payload))
        memory_->take(from, message, payload);
}

Time Server::look_for_deadlock() {
    return memory_ ? deadlocks_.proceed(memory_->traffic(), memory_->is_busy())
                   : deadlocks_.proceed({}, false);
}

void Server::tick() {
    const itimerspec next{.it_value = to_timespec(1s)};
    timerfd_settime(clock_.get(), 0, &next, nullptr);
    for (const Client& client : clients_) {
        if (client.rank >= 0 && client.socket) monitor_.look_for_hang(client.local, client.rank);
    }
    look_for_oom_kills(control_block().oom_kills);
    if (memory_) memory_->on_tick();
}

/// Each rank has a thread that ends it when the server hangs up.
void Server::end_ranks() {
    monitor_.note_ranks_ended();
    control_block().ended = true;
    for (const Client& client : clients_) shutdown(client.socket.get(), SHUT_WR);
}

} // namespace yasmin::runtime
