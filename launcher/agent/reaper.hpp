#pragma once

#include <string>

namespace yasmin::agent {

/// Forks, and returns in the child, which is to be the agent. The caller stays behind as its reaper:
/// should the agent be killed, the reaper kills whatever it left, and says so on standard error.
/// The reaper's descriptors stay open until then, so the agent's parent sees the connection close only when
/// the host is clean. Should the reaper be killed, the agent gets SIGHUP.
///
/// Both are subreapers, with every signal blocked and none ignored.
void fork_under_reaper();

/// Names the one folder that the reaper removes should the agent be killed.
void remove_if_killed(const std::string& folder);

} // namespace yasmin::agent
