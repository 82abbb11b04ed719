#include "launcher/mpi/pmi_socket.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace yasmin::mpi {

PmiSocket::PmiSocket(EventLoop& loop, Fd inherited, pmi::LocalWorld& world, int rank, int program)
    : loop_(loop), session_(world, rank, program, [this](std::string_view bytes) { send(bytes); }) {
    open(inherited_, std::move(inherited));
}

void PmiSocket::open(Connection& connection, Fd socket) {
    connection.socket = std::move(socket);
    connection.watch =
        FdWatch(loop_, connection.socket.get(), [this, &connection](bool, bool) { read_some(connection); });
}

bool PmiSocket::is_free() {
    if (through_port_.socket) read_some(through_port_); // the last client may just have hung up
    return !exited_ && !through_port_.socket && !(client_ == &inherited_ && session_.is_open());
}

void PmiSocket::attach(Fd connection, const pmi::PortGreeting& greeting) {
    open(through_port_, std::move(connection));
    client_ = &through_port_;
    session_.take_over(greeting);
}

void PmiSocket::rank_exited() {
    exited_ = true;
    for (Connection* connection : {&inherited_, &through_port_}) {
        // A descendant of the rank may hold the socket too, and must not keep us reading.
        if (connection->socket) ::shutdown(connection->socket.get(), SHUT_RD);
        while (connection->socket && read_some(*connection)) continue;
        close(*connection);
    }
    session_.rank_exited();
}

bool PmiSocket::read_some(Connection& connection) {
    char buffer[4096];
    const ssize_t size = ::recv(connection.socket.get(), buffer, sizeof buffer, 0);
    if (size > 0) {
        client_ = &connection;
        session_.receive({buffer, static_cast<std::size_t>(size)});
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        close(connection);
    }
    return size > 0;
}

void PmiSocket::send(std::string_view bytes) {
    // A client reads each reply before it asks again, so a full socket means that it has stopped listening.
    const Fd& socket = client_->socket;
    if (socket && ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
        ::shutdown(socket.get(), SHUT_RDWR);
    }
}

void PmiSocket::close(Connection& connection) {
    connection.watch = {};
    connection.socket.reset();
}

} // namespace yasmin::mpi
