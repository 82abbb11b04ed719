// What the user asked of yrun, with the spelling of the command line taken off.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "launcher/placement/placement.hpp"

namespace yasmin {

/// Where hosts are listed. With nothing set, the choice is left to the surroundings.
struct HostChoice {
    std::string file; ///< -f
    std::string list; ///< -H; beside a file, it picks from the file.
    bool booted = false;

    bool given() const { return !file.empty() || !list.empty() || booted; }
};

/// One of the parts between colons.
struct ProgramOptions {
    std::vector<std::string> argv;
    int ranks = 0;                         ///< 0: every slot.
    HostChoice hosts;                      ///< Not given: the job's.
    std::vector<std::string> variables;    ///< NAME=VALUE.
    std::string directory;                 ///< Empty: the job's.
    int cpus_per_rank = 0;                 ///< 0: the job's.
    std::optional<bool> clean_environment; ///< Nothing: as the job.
};

struct OutputOptions {
    bool label = false;
    bool timestamp = false;
    bool merge = false;
    bool by_host = false;       ///< Labels, which it turns on, and merged headings name hosts.
    std::string stdout_pattern; ///< With %r, %h, %j and %%. Empty: yrun's own stream.
    std::string stderr_pattern;
    bool append = false;
};

struct DebugOptions {
    std::vector<int> gdb_ranks; ///< Ascending.
    bool no_backtrace = false;
    std::string terminal_type; ///< TERM for gdb.
    std::string profile_file;  ///< With %j. Empty: no profile.

    void fields(auto& visit) { visit(gdb_ranks, no_backtrace, terminal_type, profile_file); }
};

/// The order in which ranks get their numbers, once each host's share is known.
enum class Numbering : std::uint8_t { kAsMapped, kHostByHost, kAcrossHosts };

/// Whose conventions apply, by the name under which yrun was started.
enum class Personality : std::uint8_t { kYrun, kOpenMpi, kMpich };

struct Options {
    static constexpr int kSlotPerCore = -1;
    static constexpr int kAllRanks = -1;
    static constexpr int kNoRank = -2;

    /// If not empty (--help, --version): print it on standard output, start nothing and succeed.
    std::string reply;

    Personality personality = Personality::kYrun;
    std::vector<ProgramOptions> programs;

    HostChoice hosts;
    HostChoice default_hosts; ///< From yrun.yaml; an allocation comes before them.
    std::string excluded_hosts;
    int slots_per_host = 0;     ///< --ppn: a count, kSlotPerCore, or 0 for what the list says.
    bool rank_per_line = false; ///< --map-by seq: each line is one slot, in its place.
    bool oversubscribe = false;
    bool forbid_oversubscribe = false; ///< Even outside an allocation.
    Placement placement;
    std::string rankfile;
    Numbering numbering = Numbering::kAsMapped;

    std::vector<std::string> variables; ///< NAME=VALUE, for every program.
    bool clean_environment = false;
    bool torch_environment = false;
    std::string directory; ///< Empty: the caller's.

    int stdin_rank = 0; ///< A rank, kAllRanks or kNoRank.
    OutputOptions output;

    std::chrono::milliseconds timeout{0}; ///< 0: none.
    std::chrono::milliseconds grace{10'000};
    std::chrono::milliseconds host_timeout{0}; ///< 0: the launcher's own choice.
    bool keep_going = false;
    int restarts = 0;
    std::string summary_file;
    DebugOptions debug;

    std::string via;                      ///< libssh, ssh, rsh, slurm, pbs, lsf, sge; empty: unchosen.
    std::vector<std::string> ssh_options; ///< KEY=VALUE.
    bool stage = false;

    bool dry_run = false;
    int verbosity = 0; ///< How often -v was given.

    /// The cores that each of a program's ranks takes.
    int cores_of(const ProgramOptions& program) const {
        return program.cpus_per_rank ? program.cpus_per_rank : std::max(placement.cpus_per_rank, 1);
    }
};

/// Reads the command line on top of the site's and the user's yrun.yaml. The name in argv[0] (yrun,
/// mpirun, mpiexec, oshrun) chooses whose conventions apply. Throws an Error for a wrong usage.
Options parse_command_line(int argc, const char* const* argv);

} // namespace yasmin
