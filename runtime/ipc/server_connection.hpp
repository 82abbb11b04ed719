#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "base/mapping.hpp"
#include "runtime/bootstrap/job.hpp"
#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

/// Runs one of the programs that lie beside the library. It forks and its first process exits, so it is no
/// child for the program's `wait` to find.
void start_own_program(std::vector<std::string> words, const Fd& input);

/// A rank's line to its host's server. When the server hangs up, a thread that watches the line ends the
/// process. A job of one rank has no server, and this class then does its little work itself.
class ServerConnection {
public:
    /// Starts the server, if this rank holds the listener.
    ServerConnection(const Job& job, Rendezvous rendezvous);

    /// Unwinding from a failed start-up leaves the watcher behind, for the moment until the process ends.
    ~ServerConnection() {
        leaving_ = true;
        if (watcher_.joinable()) watcher_.detach();
    }

    ControlBlock& control_block() const { return *reinterpret_cast<ControlBlock*>(control_block_.data()); }

    /// The zeroed memory file called `name`, which `ranks` ranks of this host will ask for.
    Fd share(Id name, std::size_t size, std::size_t ranks);

    /// Waits for the answer, and returns the file that came with it, if any.
    Fd call(const Control& request, std::initializer_list<int> files = {});
    void post(const Control& notice, std::initializer_list<int> files = {});

    /// Asks that every rank end, and returns. If the job is ending already, that ending stands.
    void report(const AbortReason& abort_reason);
    [[noreturn]] void end_job(const AbortReason& abort_reason);

    /// `farewell` runs if the job is ended with status 0.
    void on_abort_with_zero(std::function<void()> farewell) { farewell_ = std::move(farewell); }

    /// Hangs up in good order.
    void leave();
    /// In a forked child: lets go of the line, so that the server notices when the rank dies.
    void forget() { socket_.reset(); }

private:
    [[noreturn]] void follow_abort();
    [[noreturn]] void exit_as(const AbortReason& abort_reason, bool tell) const;

    Fd socket_;
    Mapping control_block_;
    std::function<void()> farewell_;
    std::mutex calling_;
    std::atomic<bool> leaving_ = false;
    std::thread watcher_;
};

} // namespace yasmin::runtime
