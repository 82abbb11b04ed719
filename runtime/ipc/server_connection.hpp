#pragma once

#include <unistd.h>

#include <functional>
#include <mutex>
#include <thread>

#include "base/mapping.hpp"
#include "runtime/bootstrap/job.hpp"
#include "runtime/ipc/control_block.hpp"

namespace yasmin::runtime {

/// A rank's connection to its host's server. When the server hangs up, a thread that watches the connection
/// ends the process. A job of one rank has no server, and this class then does its little work itself.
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
    template <class Body>
    Fd call(const Body& request, std::initializer_list<int> files = {}) {
        return call(message_of(request), files);
    }
    void post(const Message& message, Bytes payload = {}, std::initializer_list<int> files = {});
    /// The host's members of a group that spans hosts have all entered a collective call.
    void note_barrier() {
        const std::uint64_t entered = ++control_block().barriers_entered,
                            awaited = control_block().barrier_awaited;
        if (awaited != 0 && entered >= awaited) post(message_of(msg::BarrierEntered{}));
    }

    /// Asks that every rank end, and returns. If the job is ending already, the first reason stands.
    void report(const AbortReason& abort_reason);
    [[noreturn]] void end_job(const AbortReason& abort_reason);
    /// The same for a mistake that this rank has found, after flushing its output.
    [[noreturn]] void end_job_for(std::string_view mistake);

    /// `hook` runs if the job is ended, with the status that this rank then exits with.
    void on_abort(std::function<void(int status)> hook) { on_abort_ = std::move(hook); }

    /// Hangs up in good order.
    void leave();
    /// In a forked child: closes the connection, so that the server notices when the rank dies.
    void forget() {
        socket_.reset();
        from_children_.reset();
    }
    /// After `forget`: has the rank report the reason.
    [[noreturn]] void end_job_from_child(const AbortReason& abort_reason);

private:
    void connect(const Job& job, Rendezvous rendezvous);
    Fd call(const Message& request, std::initializer_list<int> files);
    void watch();
    [[noreturn]] void follow_abort();
    [[noreturn]] void exit_as(const AbortReason& abort_reason, bool print, Duration delay = {}) const;

    const int rank_;
    Fd socket_;
    Fd from_children_, to_rank_; // the ends of one connection
    const pid_t rank_process_ = getpid();
    Mapping control_block_;
    std::function<void(int)> on_abort_;
    std::mutex calling_;
    std::atomic<bool> leaving_ = false;
    std::thread watcher_;
};

} // namespace yasmin::runtime
