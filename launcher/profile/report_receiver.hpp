#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/event_loop.hpp"
#include "base/fd.hpp"

namespace yasmin::profile {

/// In an agent: takes the reports of a profiler on this host, which need not share any files with yrun's.
class ReportReceiver {
public:
    /// `received` gets each report as it came, which is cut short if its sender was killed.
    ReportReceiver(EventLoop& loop, std::string socket_name, std::function<void(std::string bytes)> received);

    /// NAME=VALUE, which makes a rank's runtime profile and report here.
    std::string variable() const;
    /// A report is arriving. Its sender may have ended before the event loop saw it connect.
    bool busy();

private:
    struct Client {
        Fd socket;
        FdWatch watch;
        std::string bytes;
    };

    void accept();
    void read_from(std::list<Client>::iterator client);

    EventLoop& loop_;
    const std::string socket_name_;
    std::function<void(std::string)> received_;
    Fd listener_;
    FdWatch listener_watch_;
    std::list<Client> clients_;
};

} // namespace yasmin::profile
