// Everything that yrun and its agents say to each other.
//
// A job goes Assign, Ready, Start, then Output and Exits, then End and Idle. A process takes `Down`
// messages from its parent and gives it `Up` messages; hosts are known by their index in the job.
// A rank is known by its global rank: its number, counted on through the worlds that a job spawns.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/exit_status.hpp"
#include "launcher/connect/connector.hpp"
#include "launcher/plan/rendezvous.hpp"
#include "launcher/protocol/heartbeat.hpp"
#include "launcher/stage/manifest.hpp"

namespace yasmin::protocol {

constexpr int kEveryHost = -1;

enum class LaunchMethod : std::uint8_t { kLogin, kLocal, kPersistent };

struct Member {
    int host = 0;
    connect::Destination destination;
    std::string plan; ///< An encoded HostPlan.
    LaunchMethod method = LaunchMethod::kLogin;
    void fields(auto& visit) { visit(host, destination, plan, method); }
};

/// What is the same for the whole tree.
struct JobConfig {
    std::string job; ///< An encoded JobSpec.
    connect::Settings connect;
    int fanout = 0;
    bool verbose = false;
    stage::Manifest staged; ///< If not empty, FilesNeeded, Pieces and PiecesTaken come before Ready.
    std::chrono::milliseconds tick = kTick; ///< Of the heartbeat.
    bool keep_going = false;                ///< The other hosts go on without one that fails.
    bool in_allocation = false;
    void fields(auto& visit) {
        visit(job, connect, fanout, verbose, staged, tick, keep_going, in_allocation);
    }
};

// ---- Either way

/// Only a sign of life.
struct Heartbeat {};

/// Between the job's MPI coordinator and the hosts' services, who alone read it.
struct Service {
    int host = kEveryHost;
    std::string bytes;
    void fields(auto& visit) { visit(host, bytes); }
};

/// Between yrun's and one host's debugging services, who alone read it.
struct Debug {
    int host = 0;
    std::string bytes;
    void fields(auto& visit) { visit(host, bytes); }
};

// ---- Down

/// The first message. The receiver is on the first member's host, and answers for all the members.
struct Assign {
    JobConfig config;
    std::vector<Member> members;
    std::int64_t credit = 0; ///< See Credit.
    void fields(auto& visit) { visit(config, members, credit); }
};

/// The first message instead of Assign: stay on the host and start agents for the jobs to come.
struct Persist {};

/// The first message instead of Assign: serve `yasmin doctor`, in its own messages from here on.
struct CheckHost {
    std::string request;
    void fields(auto& visit) { visit(request); }
};

struct Start {
    std::string rendezvous; ///< If not empty, MASTER_ADDR.
    void fields(auto& visit) { visit(rendezvous); }
};

/// More ranks for a job that runs.
struct Spawn {
    int host = 0, world = 0, first_global_rank = 0;
    std::string job_plan, host_plan; ///< Encoded.
    void fields(auto& visit) { visit(host, world, first_global_rank, job_plan, host_plan); }
};

/// Output may be sent while the credit is above zero, and uses up `cost` of it. Nothing else needs any.
struct Credit {
    std::int64_t bytes = 0;
    void fields(auto& visit) { visit(bytes); }
};

/// A block of standard input; an empty one is its end.
struct Input {
    int host = kEveryHost;
    std::string bytes;
    void fields(auto& visit) { visit(host, bytes); }
};

struct Signal {
    int number = 0;
    bool from_manager = false; ///< The resource manager may be sending it to the ranks too.
    void fields(auto& visit) { visit(number, from_manager); }
};

/// Stop the ranks and expect no sign of life, or undo that.
struct Suspend {
    bool on = true;
    void fields(auto& visit) { visit(on); }
};

/// Send the ranks this signal (0: they have all ended), and leave no process behind.
struct End {
    int signal = 0;
    void fields(auto& visit) { visit(signal); }
};

using Down = std::variant<Heartbeat, Service, Assign, Persist, Start, Spawn, Credit, Input, Signal, Suspend,
                          End, CheckHost, stage::Piece, Debug>;

// ---- Up

/// The staged files that one host needs.
struct FilesNeeded {
    int host = 0;
    std::vector<int> files;
    void fields(auto& visit) { visit(host, files); }
};

/// Every host below the sender has dealt with this many Pieces in all.
struct PiecesTaken {
    int count = 0;
    void fields(auto& visit) { visit(count); }
};

/// The host has found its programs and directories.
struct Ready {
    int host = 0;
    std::string identity; ///< Its `login_identity`, if the job has other hosts.
    NetworkView network;  ///< If the job has a `rendezvous_host`.
    void fields(auto& visit) { visit(host, identity, network); }
};

/// The sender could not log in to the first of these, and leaves them all to its parent.
struct Unreachable {
    std::vector<Member> members;
    std::string reason;
    void fields(auto& visit) { visit(members, reason); }
};

/// The connection to `host` is gone, and with it the way to all of `hosts`.
struct Lost {
    int host = 0;
    std::vector<int> hosts;
    std::string reason;
    bool silent = false; ///< It was given up, and did not close.
    void fields(auto& visit) { visit(host, hosts, reason, silent); }
};

/// The host cannot do its part.
struct Failure {
    int host = 0, status = kOwnFailure;
    std::string reason;
    void fields(auto& visit) { visit(host, status, reason); }
};

enum class Stream : std::uint8_t { kOut, kErr };

struct Output {
    int global_rank = 0;
    Stream stream = Stream::kOut;
    std::string_view bytes; ///< Whole lines, except that a prompt or a very long line ends with none.
    bool last = false;      ///< The stream ends here. Said only if it ends within a line.
    std::chrono::milliseconds time{0}; ///< When it was read, since the epoch.
    void fields(auto& visit) { visit(global_rank, stream, last, time, bytes); }

    std::int64_t cost() const { return static_cast<std::int64_t>(bytes.size()) + 128; }
};

/// Output that outlives the frame in which it came.
class StoredOutput {
public:
    explicit StoredOutput(const Output& output) : output_(output), bytes_(output.bytes) {}
    Output get() const {
        Output output = output_;
        output.bytes = bytes_;
        return output;
    }

private:
    Output output_;
    std::string bytes_;
};

struct Exit {
    int global_rank = 0, pid = 0;
    int wait_status = 0;
    std::chrono::microseconds started{0}; ///< Since the epoch.
    std::chrono::microseconds wall{0}, user{0}, system{0};
    std::int64_t peak_memory = 0; ///< Bytes.
    bool finalized = false;       ///< It had called MPI_Finalize or the like, so no rank needs it.
    std::string oom_kill;         ///< As in "was killed by the OOM killer", if it or its program was.
    void fields(auto& visit) {
        visit(global_rank, pid, wait_status, started, wall, user, system, peak_memory, finalized, oom_kill);
    }
};

/// In the order in which they happened.
struct Exits {
    std::vector<Exit> ranks;
    void fields(auto& visit) { visit(ranks); }
};

/// Every reader below the sender has taken this many more blocks of Input.
struct InputTaken {
    int blocks = 0;
    bool closed = false; ///< No reader is left.
    void fields(auto& visit) { visit(blocks, closed); }
};

/// The resource manager has sent a signal to a host's processes.
struct Signalled {
    int number = 0;
    void fields(auto& visit) { visit(number); }
};

/// Answers Suspend.
struct Suspended {};

/// No process of the job is left below the sender, and all output is sent. Holds until the next Exits.
struct Idle {};

struct Note {
    int host = 0;
    std::string text;
    bool log = false; ///< For -v, rather than for everyone.
    void fields(auto& visit) { visit(host, text, log); }
};

using Up = std::variant<Heartbeat, Service, Ready, Unreachable, Lost, Failure, Output, Exits, InputTaken,
                        Suspended, Idle, Note, FilesNeeded, PiecesTaken, Debug, Signalled>;

/// Appends a message to `out`.
void encode(const Down& message, std::string& out);
void encode(const Up& message, std::string& out);

/// Both throw an Error for a malformed message. The bytes of an Output stay in `frame`.
Down decode_down(std::string_view frame);
Up decode_up(std::string_view frame);

} // namespace yasmin::protocol
