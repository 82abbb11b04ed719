// The processes below this one. A subreaper keeps them all below it, however they detach themselves.
#pragma once

#include <sys/types.h>

#include <set>

namespace yasmin::agent {

void become_subreaper();

/// Signals every descendant that is in none of the `spared` process groups. One that is born
/// meanwhile may be missed.
void signal_descendants(int signal, const std::set<pid_t>& spared = {});

/// Sends SIGKILL to every descendant. Until `include_pmix_server`, that spares the PMIx server, which removes
/// the dead ranks' files and then exits by itself.
void kill_descendants(bool include_pmix_server);

} // namespace yasmin::agent
