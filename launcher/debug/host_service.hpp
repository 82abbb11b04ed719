#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "base/framing.hpp"
#include "launcher/debug/gdb_session.hpp"
#include "launcher/debug/messages.hpp"
#include "launcher/options/options.hpp"
#include "launcher/profile/report_receiver.hpp"
#include "launcher/programs/program.hpp"

namespace yasmin::debug {

/// An agent's part in debugging: it hears of crashes, has stacks read, runs the gdbs, and passes on profiles.
/// The agent reaps the processes that it starts.
class HostService {
public:
    struct Callbacks {
        std::function<void(std::string bytes)> send; ///< To the JobService.
        std::function<std::vector<Target>()> running_ranks;
        std::function<void()> on_done; ///< `busy` may have become false.
    };

    HostService(EventLoop& loop, const std::string& job, DebugOptions options, Callbacks callbacks);

    /// Adds the rank's variables. Returns what to start instead of the program, if anything.
    std::optional<Program> prepare_rank(int global_rank, bool is_spawned, const Program& program,
                                        std::vector<std::string>& variables) const;
    /// For a rank that was started as something else.
    void attach_gdb(const Target& rank, const Program& program);

    void receive(std::string_view bytes);

    /// The job is being ended: hold up no rank from here on.
    void detach();

    /// An answer is still to come.
    bool busy() { return !inspections_.empty() || (reports_ && reports_->busy()); }

private:
    /// A thread that has crashed. It dies when its socket is closed.
    struct Client {
        Fd socket;
        FdWatch watch;
        std::optional<Target> crash;
    };

    struct Inspection {
        int request_id;
        std::list<Client> clients;
        pid_t inspector = 0;
        std::optional<FrameChannel> channel;
    };

    void accept();
    void read_from(std::list<Client>::iterator client);
    void inspect_crashes();
    void find_owners(FindOwners request);
    /// `request_id` is for the Snapshots, if any come.
    void inspect(const Message& request, int request_id, std::list<Client> clients = {});
    void take_from_inspector(Inspection& inspection, const Message& message);

    EventLoop& loop_;
    const DebugOptions options_;
    Callbacks callbacks_;
    std::string socket_name_, hook_;
    Fd listener_;
    FdWatch listener_watch_;
    std::list<Client> clients_;
    std::list<Client> held_; ///< Until yrun has asked all hosts about their addresses.
    std::vector<Fd> awaiting_stacks_;
    std::list<Inspection> inspections_;
    std::map<int, GdbSession> gdbs_;
    std::optional<profile::ReportReceiver> reports_;
};

} // namespace yasmin::debug
