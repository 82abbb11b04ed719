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
#include "launcher/profile/report_inlet.hpp"
#include "launcher/programs/program.hpp"

namespace yasmin::debug {

/// An agent's part in debugging: it hears of crashes, has stacks read, runs the gdbs, and passes on profiles.
/// The agent reaps the processes that it starts.
class HostService {
public:
    struct Links {
        std::function<void(std::string bytes)> send; ///< To the JobService.
        std::function<std::vector<Target>()> running_ranks;
        std::function<void()> on_done; ///< `busy` may have become false.
    };

    HostService(EventLoop& loop, const std::string& job, DebugOptions options, Links links);

    /// Adds the rank's variables. Returns what to start instead of the program, if anything.
    std::optional<Program> prepare_rank(int serial, bool is_spawned, const Program& program,
                                        std::vector<std::string>& variables) const;
    /// For a rank that was started as something else.
    void attach_gdb(const Target& rank, const Program& program);

    void receive(std::string_view bytes);

    /// The job is being ended: hold up no rank from here on.
    void let_go();

    /// An answer is still to come.
    bool busy() const { return !inspections_.empty() || (reports_ && reports_->busy()); }

private:
    /// A thread that has crashed. It dies when its line is closed.
    struct Caller {
        Fd line;
        FdWatch watch;
        std::optional<Target> crash;
    };

    struct Inspection {
        int question;
        std::list<Caller> callers;
        pid_t inspector = 0;
        std::optional<FrameChannel> channel;
    };

    void accept();
    void hear(std::list<Caller>::iterator caller);
    void inspect_crashes();
    void inspect(int question, std::vector<Target> targets, std::list<Caller> callers = {});

    EventLoop& loop_;
    const DebugOptions options_;
    Links links_;
    std::string socket_name_, hook_;
    Fd listener_;
    FdWatch listener_watch_;
    std::list<Caller> callers_;
    std::list<Inspection> inspections_;
    std::map<int, GdbSession> gdbs_;
    std::optional<profile::ReportInlet> reports_;
};

} // namespace yasmin::debug
