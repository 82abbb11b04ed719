#include "runtime/host/server_line.hpp"

#include <poll.h>

#include "base/unix_socket.hpp"
#include "runtime/host/own_program.hpp"
#include "runtime/host/record_file.hpp"
#include "runtime/support/refusal.hpp"
#include "runtime/support/scheduling.hpp"

namespace yasmin::runtime {

ServerLine::ServerLine(const Job& job, Rendezvous rendezvous) {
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
    const std::size_t size = Board::size_for(job.local_size);
    board_ = Mapping::of_file(share(kBoardId, size, job.local_size).get(), size);
    board().add_own_processors();
    if (!socket_) return;
    watcher_ = start_helper_thread("yasmin-watch", [this] {
        pollfd line{.fd = socket_.get(), .events = POLLRDHUP};
        TEMP_FAILURE_RETRY(poll(&line, 1, -1));
        if (!leaving_) follow_ending();
    });
}

void ServerLine::exit_as(const Ending& ending, bool tell) const {
    flush_output();
    if (tell && ending.reason[0]) write_all(STDERR_FILENO, fmt::format("yasmin: {}\n", ending.reason.data()));
    if ((ending.status & 0xff) == 0 && farewell_) farewell_();
    _exit(ending.status);
}

void ServerLine::follow_ending() {
    if (!board_.data() || !board().ended) die("this host's server has died");
    // The rank that tells why goes first, or the launcher might end it before it has.
    const bool tell = board().ending_untold.exchange(false);
    if (!tell && board().ending.reason[0]) std::this_thread::sleep_for(100ms);
    exit_as(board().ending, tell);
}

Fd ServerLine::share(Id name, std::size_t size, std::size_t ranks) {
    if (!socket_) return make_memory_file("yasmin", size);
    return call({Control::Kind::share, static_cast<std::uint32_t>(ranks), {name}, size});
}

void ServerLine::post(const Control& notice, std::initializer_list<int> files) {
    // If the server has hung up, the watcher is about to end this process.
    send_with_fds(socket_.get(), {reinterpret_cast<const char*>(&notice), sizeof notice}, files);
}

Fd ServerLine::call(const Control& request, std::initializer_list<int> files) {
    const std::scoped_lock one_at_a_time(calling_);
    post(request, files);
    Control answer;
    std::vector<Fd> received;
    if (receive_with_fds(socket_.get(), &answer, sizeof answer, received) != sizeof answer) {
        while (watcher_.joinable()) pause();
        follow_ending();
    }
    errno = static_cast<int>(answer.number);
    if (errno) fail_errno("this host's server");
    return received.empty() ? Fd() : std::move(received.front());
}

void ServerLine::report(const Ending& ending) {
    if (!socket_) exit_as(ending, true);
    post({.kind = Control::Kind::end_job}, {file_of_record(ending).get()});
}

void ServerLine::end_job(const Ending& ending) {
    report(ending);
    while (true) pause();
}

void ServerLine::leave() {
    if (!socket_) return;
    leaving_ = true;
    post({.kind = Control::Kind::leave});
    watcher_.join(); // the server hangs up when it has nothing more to do for this rank
    socket_.reset();
}

} // namespace yasmin::runtime
