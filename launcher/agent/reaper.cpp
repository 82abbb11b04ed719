#include "launcher/agent/reaper.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/mapping.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "launcher/agent/descendants.hpp"
#include "launcher/stage/receiver.hpp"

namespace yasmin::agent {
namespace {

/// A path, in memory that the agent shares with its reaper.
Mapping folder_to_remove;

char* path_to_remove() { return reinterpret_cast<char*>(folder_to_remove.data()); }

/// Passes on requests to end, and returns the agent's wait status.
int await(pid_t agent) {
    const sigset_t watched = signal_set({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
    int status = 0;
    while (::waitpid(agent, &status, WNOHANG) == 0) {
        const int signal = ::sigwaitinfo(&watched, nullptr);
        if (signal > 0 && signal != SIGCHLD) ::kill(agent, signal);
    }
    return status;
}

bool children_remain() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    return reaped == 0;
}

/// In the command line too, so that the reaper outlives a `pkill -f yrun`.
void take_own_name() {
    constexpr std::string_view kName = "yasmin-reaper";
    ::prctl(PR_SET_NAME, kName.data());
    char line[PATH_MAX];
    const Fd file(::open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
    const ssize_t size = ::read(file.get(), line, sizeof line);
    if (size > 0) std::strncpy(program_invocation_name, kName.data(), size - 1);
}

[[noreturn]] void supervise(pid_t agent) {
    take_own_name();
    const int status = await(agent);
    // The pauses add up to 4 s. What outlasts them is stuck in the kernel, with SIGKILL pending.
    for (useconds_t pause = 1000; pause < 4'000'000 && children_remain(); pause *= 2) {
        kill_descendants(pause > 1'000'000);
        ::usleep(pause);
    }
    if (WIFSIGNALED(status)) {
        stage::remove_folder(path_to_remove());
        write_all(STDERR_FILENO, fmt::format("its agent was killed by {}\n", signal_name(WTERMSIG(status))));
    }
    ::_exit(shell_status(status));
}

} // namespace

void fork_under_reaper() {
    sigset_t all;
    sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);

    folder_to_remove = Mapping(nullptr, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
    become_subreaper();
    const pid_t agent = ::fork();
    if (agent < 0) fail_to_spawn("cannot start an agent");
    if (agent > 0) supervise(agent);
    become_subreaper();
    ::prctl(PR_SET_NAME, "yasmin-agent");
    ::prctl(PR_SET_PDEATHSIG, SIGHUP);
    ::setpgid(0, 0); // one of the two must outlive a SIGKILL to the group, as Grid Engine sends it
}

void remove_if_killed(const std::string& folder) { folder.copy(path_to_remove(), PATH_MAX - 1); }

} // namespace yasmin::agent
