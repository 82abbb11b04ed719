#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "base/handshake.hpp"

namespace yasmin::connect {

/// The parent's side of callback.hpp: listens on a free port, of YASMIN_PORTS if that is set, and drops
/// every client that does not know the secret.
class CallbackListener {
public:
    /// Gets a non-blocking stream. May destroy the listener.
    using OnConnected = std::function<void(const std::string& name, const std::string& version, Fd stream)>;

    CallbackListener(EventLoop& loop, std::string secret, std::size_t expected, OnConnected on_connected);

    int port() const { return port_; }

private:
    struct Client {
        Fd socket;
        Handshake handshake;
        FdWatch watch;
        std::string input;
    };

    void accept();
    void read_proof(std::list<Client>::iterator client);

    EventLoop& loop_;
    std::string secret_;
    std::size_t max_clients_;
    OnConnected on_connected_;
    Fd listener_;
    FdWatch watch_;
    int port_ = 0;
    std::list<Client> clients_;
};

} // namespace yasmin::connect
