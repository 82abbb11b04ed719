// A host's address: its network interfaces and their addresses, as text with a line for each interface.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin::runtime::transport::tcp {

struct Interface {
    std::string_view name;
    std::vector<std::string_view> addresses;
};

/// This host's address. `chosen` is a comma list of interfaces, or empty for all that may lead elsewhere.
std::string describe_interfaces(const std::string& chosen);

/// The result points into `host`.
std::vector<Interface> interfaces_in(std::string_view host);

/// The index in `host` of the interface with this address; past the end if there is none.
std::uint32_t interface_with(std::string_view host, std::string_view address);

/// The other host's interfaces, less the addresses that this one has too. Those, as on container bridges,
/// would lead back here.
std::vector<Interface> paths_between(std::string_view own_host, std::string_view other_host);

} // namespace yasmin::runtime::transport::tcp
