#include "runtime/ipc/server_connection.hpp"

#include <poll.h>

#include "base/unix_socket.hpp"
#include "runtime/ipc/own_program.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {

ServerConnection::ServerConnection(const Job& job, Rendezvous rendezvous) {
    if (job.size() > 1) {
        if (rendezvous.listener) {
            start_own_program({"yasmin-server", std::to_string(job.size()), std::to_string(job.host()),
                               std::to_string(job.hosts), std::to_string(job.local_size)},
                              Fd(std::move(rendezvous.listener)));
        }
        socket_ = connect_local(rendezvous.name, SOCK_SEQPACKET);
        if (!socket_ || peer_of(socket_.get()).uid != geteuid()) fail("cannot reach this host's server");
        post({.kind = Control::Kind::hello,
              .number = static_cast<std::uint32_t>(job.rank),
              .size = job.local_rank()});
    }
    const std::size_t size = ControlBlock::size_for(job.local_size);
    control_block_ = Mapping::of_file(share(kControlBlockId, size, job.local_size).get(), size);
    control_block().add_own_processors();
    if (!socket_) return;
    watcher_ = start_helper_thread("yasmin-watch", [this] {
        pollfd line{.fd = socket_.get(), .events = POLLRDHUP};
        TEMP_FAILURE_RETRY(poll(&line, 1, -1));
        if (!leaving_) follow_abort();
    });
}

void ServerConnection::exit_as(const AbortReason& abort_reason, bool tell) const {
    flush_output();
    if (tell && abort_reason.reason[0])
        write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", abort_reason.reason.data()));
    if ((abort_reason.status & 0xff) == 0 && farewell_) farewell_();
    _exit(abort_reason.status);
}

void ServerConnection::follow_abort() {
    if (!control_block_.data() || !control_block().ended) die("this host's server has died");
    // The rank that tells why goes first, or the launcher might end it before it has.
    const bool tell = control_block().reason_unprinted.exchange(false);
    if (!tell && control_block().abort_reason.reason[0]) std::this_thread::sleep_for(100ms);
    exit_as(control_block().abort_reason, tell);
}

Fd ServerConnection::share(Id name, std::size_t size, std::size_t ranks) {
    if (!socket_) return make_memory_file("yasmin", size);
    return call({Control::Kind::share, static_cast<std::uint32_t>(ranks), {name}, size});
}

void ServerConnection::post(const Control& notice, std::initializer_list<int> files) {
    // If the server has hung up, the watcher is about to end this process.
    send_with_fds(socket_.get(), {reinterpret_cast<const char*>(&notice), sizeof notice}, files);
}

Fd ServerConnection::call(const Control& request, std::initializer_list<int> files) {
    const std::scoped_lock one_at_a_time(calling_);
    post(request, files);
    Control answer;
    std::vector<Fd> received;
    if (receive_with_fds(socket_.get(), &answer, sizeof answer, received) != sizeof answer) {
        while (watcher_.joinable()) pause();
        follow_abort();
    }
    errno = static_cast<int>(answer.number);
    if (errno) fail_errno("this host's server");
    return received.empty() ? Fd() : std::move(received.front());
}

void ServerConnection::report(const AbortReason& abort_reason) {
    if (!socket_) exit_as(abort_reason, true);
    post({.kind = Control::Kind::end_job}, {file_of_record(abort_reason).get()});
}

void ServerConnection::end_job(const AbortReason& abort_reason) {
    report(abort_reason);
    while (true) pause();
}

void ServerConnection::leave() {
    if (!socket_) return;
    leaving_ = true;
    post({.kind = Control::Kind::leave});
    watcher_.join(); // the server hangs up when it has nothing more to do for this rank
    socket_.reset();
}

} // namespace yasmin::runtime
