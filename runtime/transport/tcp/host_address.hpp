// A host's card: its network interfaces and their addresses, as text with a line for each interface.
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

/// This host's card. `chosen` is a comma list of interfaces, or empty for all that may lead elsewhere.
std::string describe_interfaces(const std::string& chosen);

/// The result points into `card`.
std::vector<Interface> interfaces_in(std::string_view card);

/// The place in `card` of the interface with this address; past the end if there is none.
std::uint32_t interface_with(std::string_view card, std::string_view address);

/// The other host's interfaces, less the addresses that this one has too. Those, as on container bridges,
/// would lead back here.
std::vector<Interface> paths_between(std::string_view own_card, std::string_view other_card);

} // namespace yasmin::runtime::transport::tcp
