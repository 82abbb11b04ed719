#include "runtime/ipc/server_connection.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "runtime/ipc/abort_reasons.hpp"
#include "runtime/ipc/local_packet.hpp"
#include "runtime/ipc/own_program.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/cancellation.hpp"
#include "runtime/support/debug_state.hpp"
#include "runtime/support/helper_threads.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {
namespace {

/// How long a rank lets another go first, when the job is ended.
constexpr Duration kTurn = 100ms;
/// How long the others leave it to the launcher to end them, so that it sees the culprit exit first.
constexpr Duration kWaitForLauncher = 1s;

} // namespace

/// The first rank is connected from before the server starts, so that it cannot die unnoticed.
void ServerConnection::connect(const Job& job, Rendezvous rendezvous) {
    const Message hello = message_of(msg::Hello{static_cast<std::uint32_t>(job.rank), job.local_rank()});
    if (!rendezvous.listener) {
        socket_ = connect_local(rendezvous.name, SOCK_SEQPACKET);
        if (!socket_ || peer_of(socket_.get()).uid != geteuid()) fail("cannot reach this host's server");
        return post(hello);
    }
    Fd servers_end;
    std::tie(socket_, servers_end) = make_socket_pair(SOCK_SEQPACKET);
    post(hello, {}, {rendezvous.listener.get()});
    try {
        start_own_program({"yasmin-server", std::to_string(job.size()), std::to_string(job.host()),
                           std::to_string(job.hosts), std::to_string(job.local_size)},
                          servers_end);
    } catch (const Error& error) { // before the listener closes, and another rank's failure ends this one
        die(error.what());
    }
}

ServerConnection::ServerConnection(const Job& job, Rendezvous rendezvous) : rank_(job.rank) {
    if (job.size() > 1) connect(job, std::move(rendezvous));
    const std::size_t size = ControlBlock::size_for(job.local_size);
    control_block_ = Mapping::of_file(share(kControlBlockId, size, job.local_size).get(), size);
    control_block().add_own_processors();
    if (!socket_) return;
    debug_state.remote_waits =
        reinterpret_cast<std::uintptr_t>(&control_block().remote_waits(job.local_rank()));
    std::tie(from_children_, to_rank_) = make_socket_pair(SOCK_SEQPACKET);
    watcher_ = start_helper_thread("yasmin-watch", [this] { watch(); });
}

void ServerConnection::watch() {
    pollfd watched[] = {{.fd = socket_.get(), .events = POLLRDHUP},
                        {.fd = from_children_.get(), .events = POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(watched, std::size(watched), -1)) > 0 && !watched[0].revents) {
        AbortReason reason;
        if (recv(watched[1].fd, &reason, sizeof reason, MSG_DONTWAIT) == sizeof reason)
            report(reason.caused_by(rank_));
        watched[1].fd = -1; // the first reason stands
    }
    if (!leaving_) follow_abort();
}

void ServerConnection::exit_as(const AbortReason& abort_reason, bool print, Duration delay) const {
    flush_output();
    if (print && abort_reason.reason[0])
        write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", abort_reason.reason.data()));
    std::this_thread::sleep_for(delay);
    if (on_abort_) on_abort_(abort_reason.status);
    _exit(abort_reason.status);
}

void ServerConnection::follow_abort() {
    if (!control_block_.data()) die("this host's server has died");
    if (!control_block().ended) {
        if (control_block().death_noticed.exchange(true)) exit_as({}, false, kTurn);
        const std::string oom = explain_oom_kill(control_block().oom_kills);
        die("this host's server " + (oom.empty() ? "has died" : oom));
    }
    // The launcher ends all when the first exits, so that is the rank that prints the reason.
    const AbortReason& reason = control_block().abort_reason;
    if (reason.culprit == rank_) exit_as(reason, true, kTurn); // the others save their output meanwhile
    if (reason.has_culprit()) exit_as(reason, false, kWaitForLauncher);
    const bool print = control_block().reason_unprinted.exchange(false);
    exit_as(reason, print, print || !reason.reason[0] ? Duration() : kTurn);
}

Fd ServerConnection::share(Id name, std::size_t size, std::size_t ranks) {
    if (!socket_) return make_memory_file("yasmin", size);
    return call(msg::ShareFile{name, size, ranks});
}

void ServerConnection::post(const Message& message, Bytes payload, std::initializer_list<int> files) {
    const NoCancellation no_cancellation;
    // If the server has hung up, the watcher is about to end this process.
    LocalPacket::send(socket_, message, payload, files);
}

Fd ServerConnection::call(const Message& request, std::initializer_list<int> files) {
    const NoCancellation no_cancellation;
    const std::scoped_lock one_at_a_time(calling_);
    post(request, {}, files);
    LocalPacket answer;
    std::vector<Fd> received;
    if (!answer.receive(socket_, received)) {
        while (watcher_.joinable()) pause();
        follow_abort();
    }
    errno = body_of<msg::CallResult>(answer.message).error;
    if (errno) fail_errno("this host's server");
    return received.empty() ? Fd() : std::move(received.front());
}

void ServerConnection::report(const AbortReason& abort_reason) {
    if (!socket_) exit_as(abort_reason, true);
    post(message_of(msg::Abort{}), bytes_of(abort_reason));
}

void ServerConnection::end_job(const AbortReason& abort_reason) {
    const NoCancellation no_cancellation;
    report(abort_reason.caused_by(rank_));
    while (true) pause();
}

void ServerConnection::end_job_for(std::string_view mistake) {
    flush_output();
    end_job(abort_for_mistake(mistake));
}

void ServerConnection::end_job_from_child(const AbortReason& abort_reason) {
    const int to_rank = to_rank_.get();
    // The child may have closed that descriptor, and opened something else.
    if (to_rank_ && is_socket(to_rank) && peer_of(to_rank).pid == rank_process_ &&
        send(to_rank, &abort_reason, sizeof abort_reason, MSG_NOSIGNAL) > 0) {
        pollfd hang_up{.fd = to_rank, .events = POLLRDHUP};
        TEMP_FAILURE_RETRY(poll(&hang_up, 1, -1));
    }
    if (control_block().ended) _exit(abort_reason.status); // also if the rank had gone already
    write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", abort_reason.reason.data()));
    if (!to_rank_ && getppid() == rank_process_) kill(rank_process_, SIGTERM); // a lone rank has no watcher
    _exit(abort_reason.status);
}

void ServerConnection::leave() {
    if (!socket_) return;
    leaving_ = true;
    debug_state.remote_waits = 0;
    post(message_of(msg::Leave{}));
    watcher_.join(); // the server hangs up when it has nothing more to do for this rank
    socket_.reset();
    from_children_.reset();
}

} // namespace yasmin::runtime
