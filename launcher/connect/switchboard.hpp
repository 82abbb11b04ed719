#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/event_loop.hpp"
#include "base/fd.hpp"

namespace yasmin::connect {

/// The parent's side of call_back.hpp: listens on a free port, of YASMIN_PORTS if that is set, and drops
/// every caller that does not know the secret.
class Switchboard {
public:
    /// Gets a non-blocking stream. May destroy the switchboard.
    using Answered = std::function<void(const std::string& name, const std::string& version, Fd stream)>;

    Switchboard(EventLoop& loop, std::string secret, std::size_t expected, Answered answered);

    int port() const { return port_; }

private:
    struct Caller {
        Fd socket;
        std::string nonce;
        FdWatch watch;
        std::string line;
    };

    void accept();
    void hear(std::list<Caller>::iterator caller);

    EventLoop& loop_;
    std::string secret_;
    std::size_t most_callers_;
    Answered answered_;
    Fd listener_;
    FdWatch watch_;
    int port_ = 0;
    std::list<Caller> callers_;
};

} // namespace yasmin::connect
