#pragma once

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "pmi/session.hpp"

namespace yasmin::mpi {

/// Joins one rank's socket to its PMI session.
class PmiSocket {
public:
    PmiSocket(EventLoop& loop, Fd socket, pmi::LocalWorld& world, int rank, int program);

    /// Takes in what the rank sent last, and closes the socket.
    void rank_exited();

    const pmi::Session& session() const { return session_; }

private:
    /// False if there was nothing to read.
    bool read_some();
    void send(std::string_view bytes);
    void close();

    Fd socket_;
    FdWatch watch_;
    pmi::Session session_;
};

} // namespace yasmin::mpi
