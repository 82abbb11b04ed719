#pragma once

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "pmi/port_greeting.hpp"
#include "pmi/session.hpp"

namespace yasmin::mpi {

/// Joins one rank's PMI session to the socket that it inherits, and to a connection through the port.
class PmiSocket {
public:
    PmiSocket(EventLoop& loop, Fd inherited, pmi::LocalWorld& world, int rank, int program);

    /// False while a client has the session, and once the rank has ended.
    bool is_free();

    /// Serves a client that has come through the port. The session must be free.
    void attach(Fd connection, const pmi::PortGreeting& greeting);

    /// Takes in what the rank sent last, and closes the sockets.
    void rank_exited();

    const pmi::Session& session() const { return session_; }

private:
    struct Connection {
        Fd socket;
        FdWatch watch;
    };

    void open(Connection& connection, Fd socket);
    /// False if there was nothing to read.
    bool read_some(Connection& connection);
    void send(std::string_view bytes);
    static void close(Connection& connection);

    EventLoop& loop_;
    Connection inherited_, through_port_;
    Connection* client_ = &inherited_; ///< The one that spoke last, and gets the replies.
    bool exited_ = false;
    pmi::Session session_;
};

} // namespace yasmin::mpi
