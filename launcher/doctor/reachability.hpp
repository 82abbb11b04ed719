// Whether hosts can open TCP connections to each other, as the runtime and MPI libraries must.
#pragma once

#include <string>
#include <vector>

#include "base/tcp_listener.hpp"
#include "launcher/doctor/facts.hpp"

namespace yasmin::doctor {

/// Listens, for as long as the process lives. The addresses are those of `interfaces`, or of all but
/// the loopback if it is empty; the names that have none are left in it.
ListenAddress start_listening(PortRange ports, std::vector<std::string>& interfaces);

/// For each endpoint, empty if one of its addresses leads to it, or else what happened at each.
std::vector<std::string> try_connecting(const std::vector<ListenAddress>& targets);

} // namespace yasmin::doctor
