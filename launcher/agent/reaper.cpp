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

/// What the reaper needs should the agent be killed, in memory that the two share.
struct Shared {
    OomKills oom_kills;
    char folder_to_remove[PATH_MAX];
};
Mapping shared_memory;

Shared& shared() { return *reinterpret_cast<Shared*>(shared_memory.data()); }

Supervisor own_supervisor = Supervisor::kNone;
pid_t reapers_parent = 0;

/// Only a child can make a new group for a process that leads its present one.
void leave_process_group() {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(::setpgid(0, 0));
    if (child < 0) return;
    siginfo_t ended{};
    ::waitid(P_PID, child, &ended, WEXITED | WNOWAIT);
    ::setpgid(0, child);
    ::waitpid(child, nullptr, 0);
}

void send_copy(pid_t agent, int signal) { ::sigqueue(agent, kReapersCopy, {.sival_int = signal}); }

/// Passes on signals, and returns the agent's wait status.
int await(pid_t agent) {
    const sigset_t all = all_signals();
    const int changes = has_group_of_step() ? WUNTRACED | WCONTINUED : 0;
    for (int status = 0;;) {
        siginfo_t sent{};
        if (::waitpid(agent, &status, WNOHANG | changes) != 0) {
            if (!WIFSTOPPED(status) && !WIFCONTINUED(status)) return status;
            signal_descendants(WIFSTOPPED(status) ? SIGSTOP : SIGCONT, {::getpgid(agent)});
        } else if (const int signal = ::sigwaitinfo(&all, &sent); signal > 0 && signal != SIGCHLD) {
            if (is_from_manager(sent.si_code, sent.si_pid, sent.si_uid)) {
                send_copy(agent, signal);
            } else if (asks_to_end(signal)) {
                ::kill(agent, signal);
            }
        }
    }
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
    if (has_group_of_step()) leave_process_group();
    const int status = await(agent);
    const std::string oom = shell_status(status) == 128 + SIGKILL ? explain_oom_kill(shared().oom_kills) : "";
    // The pauses add up to 4 s. What outlasts them is stuck in the kernel, with SIGKILL pending.
    for (useconds_t pause = 1000; pause < 4'000'000 && children_remain(); pause *= 2) {
        kill_descendants(pause > 1'000'000);
        ::usleep(pause);
    }
    if (WIFSIGNALED(status)) {
        stage::remove_folder(shared().folder_to_remove);
        const std::string fate = oom.empty() ? "was killed by " + signal_name(WTERMSIG(status)) : oom;
        write_all(STDERR_FILENO, fmt::format("its agent {}\n", fate));
    }
    ::_exit(shell_status(status));
}

} // namespace

void fork_under_reaper(Supervisor supervisor) {
    own_supervisor = supervisor;
    if (supervisor != Supervisor::kNone) reapers_parent = ::getppid();
    const sigset_t all = all_signals();
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);

    shared_memory = Mapping(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
    become_subreaper();
    const pid_t agent = ::fork();
    if (agent < 0) fail_to_spawn("cannot start an agent");
    if (agent > 0) supervise(agent);
    become_subreaper();
    ::prctl(PR_SET_NAME, kAgentName);
    ::prctl(PR_SET_PDEATHSIG, SIGHUP);
    // One of the two must outlive a SIGKILL to the group, as Grid Engine sends it.
    if (!has_group_of_step()) ::setpgid(0, 0);
}

bool is_from_manager(int code, pid_t sender, uid_t user) {
    return own_supervisor != Supervisor::kNone && code == SI_USER &&
           (sender == reapers_parent || user != ::getuid());
}

bool has_group_of_step() { return own_supervisor == Supervisor::kStep; }

OomKills& agents_oom_kills() { return shared().oom_kills; }

void remove_if_killed(const std::string& folder) { folder.copy(shared().folder_to_remove, PATH_MAX - 1); }

} // namespace yasmin::agent
