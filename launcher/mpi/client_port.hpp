#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/event_loop.hpp"
#include "launcher/mpi/loopback.hpp"
#include "pmi/port_greeting.hpp"

namespace yasmin::mpi {

/// The loopback port to which a host's PMIx clients connect, and PMI clients that have lost their socket. It
/// drops connections of other users but root, and tells the two protocols apart by the first byte.
class ClientPort {
public:
    struct Callbacks {
        /// The greeting is complete.
        std::function<void(Fd connection, const pmi::PortGreeting& greeting)> pmi_client;
        /// Nothing has been read from the connection.
        std::function<void(Fd connection)> pmix_client;
        /// The port admits nobody any more.
        std::function<void(const std::string& reason)> failed;
    };

    ClientPort(EventLoop& loop, Callbacks callbacks);

    /// 0 if this host has no loopback address.
    int number() const { return listener_.port; }

    void close();

private:
    struct Client {
        Fd socket;
        FdWatch watch;
        std::optional<pmi::PortGreeting> greeting;
    };
    using Clients = std::list<Client>;

    void accept();
    void read_from(Clients::iterator client);
    /// False if the client is to be dropped.
    static bool greet(Client& client);
    Fd remove(Clients::iterator client);

    EventLoop& loop_;
    Callbacks callbacks_;
    LoopbackListener listener_;
    FdWatch watch_;
    Clients clients_;
};

} // namespace yasmin::mpi
