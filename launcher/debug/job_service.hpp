#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "launcher/debug/gdb_terminals.hpp"
#include "launcher/debug/messages.hpp"
#include "launcher/debug/owner_search.hpp"
#include "launcher/profile/report_writer.hpp"
#include "launcher/protocol/job_spec.hpp"
#include "launcher/status/job_status.hpp"

namespace yasmin::debug {

/// yrun's part in debugging: it prints backtraces, gathers stacks, joins terminals to gdbs, and saves
/// profiles.
class JobService {
public:
    struct Callbacks {
        std::function<void(int host, std::string bytes)> send; ///< To a HostService.
        std::function<bool(int host)> has_started;
        std::function<void(const std::string& message)> say;
        std::function<void(const protocol::Output&)> print;
        std::function<void(const std::string& message)> end_job;
    };

    /// `spec` and `job_status` outlive it. Throws an Error if --gdb or --profile cannot be done.
    JobService(EventLoop& loop, const protocol::JobSpec& spec, const job::JobStatus& job_status,
               Callbacks callbacks);

    void receive(int host, std::string_view bytes);

    /// Call after the JobStatus has been given the exits: a backtrace follows the message about its rank.
    void print_backtraces();

    /// Prints the merged tree, and then calls back, perhaps at once.
    void print_stacks(std::function<void()> done);

    /// Prints ranks' output, or keeps it for later while tmux has the terminal.
    void print(const protocol::Output& output);

    /// Takes the terminal back from gdb.
    void close_terminals();

    /// Call once nothing of the job is left.
    void finish();

private:
    struct StackRequest {
        std::function<void(const std::string&)> done;
        std::set<int> silent_hosts;
        std::vector<Snapshot> ranks;
        Timer timer;
    };

    struct Client {
        std::shared_ptr<FrameChannel> channel; ///< Until it is given to the GdbTerminals.
        std::optional<int> gdb_rank;
    };

    /// Those with a rank that is still running.
    std::set<int> active_hosts() const;
    OwnerSearch::Callbacks search_callbacks();
    /// Calls back, perhaps at once, with the merged tree. A host that takes too long is named in it instead.
    void gather_stacks(std::function<void(const std::string& text)> done);
    void accept();
    void serve(int client, std::string_view frame);
    void disconnect(int client);
    void finish_request(int request_id);
    void send_to_host_of(int global_rank, const Message& message);
    void print_kept_output(std::size_t leave);

    EventLoop& loop_;
    const protocol::JobSpec& spec_;
    const job::JobStatus& job_status_;
    Callbacks callbacks_;
    Fd listener_;
    FdWatch listener_watch_;
    std::map<int, Client> clients_;
    std::map<int, StackRequest> requests_;
    int last_number_ = 0;
    std::map<int, Snapshot> crashes_; ///< The last one in each rank, until the rank ends.
    OwnerSearch owner_search_;
    std::map<int, std::string> owners_; ///< Explains the address of a rank's last crash.
    std::set<std::vector<Stack>> printed_;
    std::optional<GdbTerminals> terminals_;
    std::deque<protocol::StoredOutput> kept_;
    std::size_t kept_bytes_ = 0;
    std::optional<profile::ReportWriter> reports_;
};

} // namespace yasmin::debug
