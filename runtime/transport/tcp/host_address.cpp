#include "runtime/transport/tcp/host_address.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/support/hardware.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

bool has(const std::vector<std::string_view>& words, std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

} // namespace

std::string describe_interfaces(const std::string& chosen) {
    std::map<std::string, std::string> addresses;
    for (const NetworkAddress& found : network_addresses(chosen))
        addresses[found.interface] += " " + found.text;
    if (addresses.empty() && chosen.empty()) fail("no network interface leads to other hosts");
    if (addresses.empty()) fail("YASMIN_INTERFACES: none of {} is up and has an address", in_quotes(chosen));
    std::string host;
    for (const auto& [name, list] : addresses) host += fmt::format("{}{}\n", name, list);
    return host;
}

std::vector<Interface> interfaces_in(std::string_view host) {
    std::vector<Interface> interfaces;
    for (const std::string_view line : split(host, "\n")) {
        const std::vector<std::string_view> words = split(line);
        if (words.empty()) fail("a host's list of interfaces is malformed");
        interfaces.push_back({words[0], {words.begin() + 1, words.end()}});
    }
    return interfaces;
}

std::uint32_t interface_with(std::string_view host, std::string_view address) {
    const std::vector<Interface> interfaces = interfaces_in(host);
    const auto owns = [&](const Interface& interface) { return has(interface.addresses, address); };
    return std::find_if(interfaces.begin(), interfaces.end(), owns) - interfaces.begin();
}

std::vector<Interface> paths_between(std::string_view own_host, std::string_view other_host) {
    const std::vector<std::string_view> own = split(own_host);
    std::vector<Interface> paths = interfaces_in(other_host);
    for (Interface& path : paths)
        std::erase_if(path.addresses, [&](std::string_view address) { return has(own, address); });
    return paths;
}

} // namespace yasmin::runtime::transport::tcp
