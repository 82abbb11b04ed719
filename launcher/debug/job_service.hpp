#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "launcher/debug/messages.hpp"
#include "launcher/debug/seats.hpp"
#include "launcher/profile/report_outlet.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/verdict/verdict.hpp"

namespace yasmin::debug {

/// yrun's part in debugging: it prints backtraces, gathers stacks, joins terminals to gdbs, and saves
/// profiles.
class JobService {
public:
    struct Links {
        std::function<void(int host, std::string bytes)> send; ///< To a HostService.
        std::function<bool(int host)> has_started;
        std::function<void(const std::string& message)> say;
        std::function<void(const protocol::Output&)> print;
        std::function<void(const std::string& message)> end_job;
    };

    /// `spec` and `verdict` outlive it. Throws an Error if --gdb or --profile cannot be done.
    JobService(EventLoop& loop, const protocol::JobSpec& spec, const job::Verdict& verdict, Links links);

    void receive(int host, std::string_view bytes);

    /// Call after the verdict has heard of exits: a backtrace follows the message about its rank.
    void tell_crashes();

    /// Calls back, perhaps at once, with the merged tree. A host that takes too long is named in it instead.
    void gather_stacks(std::function<void(const std::string& text)> done);

    /// Prints ranks' output, or keeps it for later while tmux has the terminal.
    void print(const protocol::Output& output);

    /// Takes the terminal back from gdb.
    void close_seats();

    /// Call once nothing of the job is left.
    void finish();

private:
    struct Question {
        std::function<void(const std::string&)> done;
        std::set<int> silent_hosts;
        std::vector<Snapshot> ranks;
        Timer patience;
    };

    struct Visitor {
        std::shared_ptr<FrameChannel> line; ///< Until it is given to a seat.
        std::optional<int> seat;
    };

    void accept();
    void serve(int visitor, std::string_view frame);
    void see_off(int visitor);
    void conclude(int question);
    void tell_gdb(int serial, const Message& message);
    void print_kept_output(std::size_t leave);

    EventLoop& loop_;
    const protocol::JobSpec& spec_;
    const job::Verdict& verdict_;
    Links links_;
    Fd listener_;
    FdWatch listener_watch_;
    std::map<int, Visitor> visitors_;
    std::map<int, Question> questions_;
    int last_number_ = 0;
    std::map<int, Snapshot> crashes_; ///< The last one in each rank, until the rank ends.
    std::set<std::vector<Stack>> told_;
    std::optional<Seats> seats_;
    std::deque<protocol::StoredOutput> kept_;
    std::size_t kept_bytes_ = 0;
    std::optional<profile::ReportOutlet> reports_;
};

} // namespace yasmin::debug
