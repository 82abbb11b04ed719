// The `yasmin` tool: everything around a job that is not running it.

#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/exit_status.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "launcher/debug/stacks_command.hpp"
#include "launcher/doctor/command.hpp"
#include "launcher/persistent/commands.hpp"
#include "launcher/submit/commands.hpp"
#include "runtime/settings/command.hpp"

namespace {

using namespace yasmin;

struct Subcommand {
    std::string_view name, summary;
    /// Its own name is argv[0]. Answers --help, returns the exit status, and may throw an Error.
    int (*run)(int argc, const char* const* argv);
};

const std::vector<Subcommand> kSubcommands = {
    {"boot", "Keep agents on hosts, so that jobs start there at once", persistent::boot_command},
    {"status", "Show the booted hosts", persistent::status_command},
    {"halt", "End the booted agents", persistent::halt_command},
    {"doctor", "Tell what would stop or slow a job on some hosts, and the cure", doctor::run_command},
    {"stacks", "Show the stack traces of a running job's ranks", debug::stacks_command},
    {"settings", "List the runtime's settings, and check those that are set", runtime::settings_command},

    {"submit", "Submit a batch job to Slurm or CCS", submit::submit_command},
    {"query", "Show a batch job's state", submit::query_command},
    {"cancel", "End a batch job", submit::cancel_command},
};

void print_usage(std::FILE* to) {
    fmt::print(to, "Usage: yasmin COMMAND [options]\n\n");
    for (const Subcommand& command : kSubcommands)
        fmt::print(to, "  {:<8} {}\n", command.name, command.summary);
    fmt::print(to, "\n`yasmin COMMAND --help` tells more. Jobs are started with yrun.\n");
}

int dispatch(int argc, const char* const* argv) {
    if (argc < 2) {
        print_usage(stderr);
        return kOwnFailure;
    }
    const std::string_view name = argv[1];
    for (const Subcommand& command : kSubcommands) {
        if (command.name == name) return command.run(argc - 1, argv + 1);
    }
    if (name == "--version") {
        fmt::print("yasmin {}\n", YASMIN_VERSION);
    } else if (name == "--help" || name == "-h" || name == "help") {
        print_usage(stdout);
    } else {
        fail("{} is not a command; see yasmin --help", in_quotes(name));
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) try {
    fix_thread_stack_size();
    return dispatch(argc, argv);
} catch (const std::exception& error) {
    std::fprintf(stderr, "yasmin: %s\n", error.what());
    return kOwnFailure;
}
