// yrun, and the helpers that it starts as copies of itself.

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/thread.hpp"
#include "launcher/agent/reaper.hpp"
#include "launcher/agent/roles.hpp"
#include "launcher/agent/step_tasks.hpp"
#include "launcher/debug/gdb_session.hpp"
#include "launcher/debug/gdb_terminal.hpp"
#include "launcher/debug/inspector.hpp"
#include "launcher/doctor/host_check.hpp"
#include "launcher/job/job.hpp"
#include "launcher/persistent/multiplexer.hpp"
#include "launcher/persistent/mux_client.hpp"
#include "launcher/persistent/persistent_agent.hpp"
#include "launcher/programs/program.hpp"
#include "launcher/tree/local_connector.hpp"

namespace {

using namespace yasmin;

/// Otherwise the next descriptors to be opened would be taken for the missing streams.
void open_missing_standard_streams() {
    for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
        if (::fcntl(fd, F_GETFD) < 0) checked(::open("/dev/null", O_RDWR), "/dev/null");
    }
}

/// Output passes through blocks of a megabyte or two, and getting each afresh from the kernel halves its
/// speed.
void keep_freed_memory() {
    ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

void print(std::string_view text) {
    if (!write_all(STDOUT_FILENO, text)) fail_errno("cannot write to standard output");
}

void serve_parent(bool local) {
    std::vector<StepTask> tasks = agent::gather_step_tasks();
    tree::Parent parent =
        local ? tree::Parent{{Fd(STDIN_FILENO)}, false} : tree::Parent{connect::greet_parent()};
    protocol::Down role = agent::await_role(parent);
    if (const auto* check = std::get_if<protocol::CheckHost>(&role)) {
        doctor::check_this_host(parent.streams, check->request);
        return;
    }
    if (std::holds_alternative<protocol::Persist>(role))
        return persistent::run_persistent_agent(std::move(parent));
    auto& assignment = std::get<protocol::Assign>(role);
    if (assignment.members.size() > 1) {
        agent::run_relay(std::move(parent), std::move(assignment));
    } else {
        agent::fork_under_reaper(agent::supervisor_of(assignment));
        agent::run_agent(std::move(parent), assignment, std::move(tasks));
    }
}

int launch(int argc, char** argv) {
    const Options options = parse_command_line(argc, argv);
    if (!options.reply.empty()) {
        print(options.reply);
        return 0;
    }
    if (options.verbosity > 0) log::set_sink(log::console("yrun"));
    const Plan plan = plan_job(options, persistent::booted_hosts);
    if (!options.dry_run) return job::run(options, plan);
    print_plan(plan, print);
    return 0;
}

int dispatch(int argc, char** argv) {
    open_missing_standard_streams();
    keep_freed_memory();
    fix_thread_stack_size();
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first == connect::kAgentFlag) {
        serve_parent(argc > 2 && argv[2] == tree::kLocalFlag);
    } else if (first == persistent::kMuxFlag) {
        persistent::run_multiplexer();
    } else if (first == debug::kInspectorFlag) {
        debug::run_inspector();
    } else if (first == debug::kAwaitGdbFlag && argc > 3) {
        debug::become_once_traced(argv + 2);
    } else if (first == debug::kGdbTerminalFlag && argc > 3) {
        debug::run_gdb_terminal(argv[2], std::atoi(argv[3]));
    } else {
        return launch(argc, argv);
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    int status = kOwnFailure;
    try {
        status = dispatch(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "yrun: %s\n", error.what());
        if (const auto* start_error = dynamic_cast<const StartError*>(&error)) status = start_error->status;
    }
    ::_exit(status); // threads that wait for a name server or a reader may still run
}
