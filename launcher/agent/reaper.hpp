#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <string>

#include "base/oom_watch.hpp"

namespace yasmin::agent {

/// What else may signal the processes of this host.
enum class Supervisor : std::uint8_t {
    kNone,
    kManager, ///< A resource manager, in whose allocation they are.
    kStep,    ///< The same, and this process is a task of one of its steps.
};

/// What `ps` calls an agent.
constexpr const char* kAgentName = "yasmin-agent";

/// The reaper queues this for the agent, with the number of a signal that the manager sent it.
inline const int kReapersCopy = SIGRTMAX;

/// Forks, and returns in the child, which is to be the agent. The caller stays behind as its reaper:
/// should the agent be killed, the reaper kills whatever it left, and says so on standard error.
/// The reaper's descriptors stay open until then, so the agent's parent sees the connection close only when
/// the host is clean. Should the reaper be killed, the agent gets SIGHUP.
///
/// Both are subreapers, with every signal blocked and none ignored.
///
/// They are in different process groups. In a step the agent has the step's, so that it is signalled,
/// stopped or killed with that group, and the reaper does the last two to the ranks.
void fork_under_reaper(Supervisor supervisor = Supervisor::kNone);

/// In an agent or a reaper: whether a signal with that `siginfo_t` is the resource manager's.
bool is_from_manager(int code, pid_t sender, uid_t user);

/// In an agent: whether it has the process group of a step.
bool has_group_of_step();

/// Those in the agent's cgroup. From them the reaper tells whether the OOM killer has killed the agent.
OomKills& agents_oom_kills();

/// Names the one folder that the reaper removes should the agent be killed.
void remove_if_killed(const std::string& folder);

} // namespace yasmin::agent
