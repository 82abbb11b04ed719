// A host's address: its network interfaces and their addresses, as text with a line for each interface.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport::tcp {

struct Interface {
    std::string_view name;
    std::vector<std::string_view> addresses;
};

/// `chosen` is a comma list of interfaces, or empty for all but the loopback.
bool is_eligible(std::string_view interface, std::string_view chosen);

/// Repeats `attempt` until it returns true, so that a job which starts during an outage survives it. Stops
/// after YASMIN_LINK_TIMEOUT, or at once if the host has no eligible interface that could come up.
void await_interfaces(std::string_view chosen, FunctionRef<bool()> attempt);

/// This host's address, of its eligible interfaces.
std::string describe_interfaces(const std::string& chosen);

/// The result points into `host`.
std::vector<Interface> interfaces_in(std::string_view host);

/// The index in `host` of the interface with this address; past the end if there is none.
std::uint32_t interface_with(std::string_view host, std::string_view address);

/// The other host's interfaces, less the addresses that this one has too. Those, as on container bridges,
/// would lead back here. If all are the same, here is the place: the other host is another user of this
/// machine.
std::vector<Interface> paths_between(std::string_view own_host, std::string_view other_host);

} // namespace yasmin::runtime::transport::tcp
