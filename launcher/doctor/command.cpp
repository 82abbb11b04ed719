#include "launcher/doctor/command.hpp"

#include <fmt/core.h>

#include <csignal>

#include "base/log.hpp"
#include "launcher/doctor/checker.hpp"
#include "launcher/persistent/mux_client.hpp"

namespace yasmin::doctor {
namespace {

constexpr std::string_view kHelp =
    R"(Usage: yasmin doctor [-f FILE | -H LIST] [yrun's other options] [PROGRAM]

Logs in to the hosts as yrun would, and tells what would stop or slow a job on them, with the cure.
With PROGRAM, it also looks for that and its libraries. Nothing is run.

  yasmin doctor -f hosts
  yasmin doctor -H 'node[1-4]' --ppn 8 ./app
)";

/// Stands in for a program, or else is an idle argument to the user's.
constexpr const char* kAnyProgram = "/bin/sh";

} // namespace

int run_command(int argc, const char* const* argv) {
    std::vector<const char*> words(argv, argv + argc);
    words[0] = "yrun";
    words.push_back(kAnyProgram);
    const Options options = parse_command_line(static_cast<int>(words.size()), words.data());
    if (!options.reply.empty()) {
        fmt::print("{}", kHelp);
        return 0;
    }
    if (options.verbosity > 0) log::set_sink(log::console("yasmin"));
    const auto inheritance = protocol::Inheritance::of_this_process();
    raise_descriptor_limit();
    std::signal(SIGPIPE, SIG_IGN);

    Plan plan = plan_job(options, persistent::booted_hosts);
    if (options.stage) {
        for (ProgramPlan& program : plan.job.programs) program.argv = {kAnyProgram};
    }
    const std::vector<Finding> findings = diagnose(check_hosts(options, plan), inheritance.limits);
    fmt::print("{}", describe(findings, plan.hosts.size()));
    return !findings.empty() && findings[0].stops ? 1 : 0;
}

} // namespace yasmin::doctor
