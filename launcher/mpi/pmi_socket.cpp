#include "launcher/mpi/pmi_socket.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace yasmin::mpi {

PmiSocket::PmiSocket(EventLoop& loop, Fd socket, pmi::LocalWorld& world, int rank, int program)
    : socket_(std::move(socket)),
      watch_(loop, socket_.get(), [this](bool, bool) { read_some(); }),
      session_(world, rank, program, [this](std::string_view bytes) { send(bytes); }) {}

void PmiSocket::rank_exited() {
    // A descendant of the rank may hold the socket too, and must not keep us reading.
    if (socket_) ::shutdown(socket_.get(), SHUT_RD);
    while (socket_ && read_some()) continue;
    close();
    session_.rank_exited();
}

bool PmiSocket::read_some() {
    char buffer[4096];
    const ssize_t size = ::recv(socket_.get(), buffer, sizeof buffer, 0);
    if (size > 0) {
        session_.receive({buffer, static_cast<std::size_t>(size)});
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        close();
    }
    return size > 0;
}

void PmiSocket::send(std::string_view bytes) {
    // A client reads each reply before it asks again, so a full socket means that it has stopped listening.
    if (socket_ && ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
        ::shutdown(socket_.get(), SHUT_RDWR);
    }
}

void PmiSocket::close() {
    watch_ = {};
    socket_.reset();
}

} // namespace yasmin::mpi
