#include "runtime/transport/tcp/host_address.hpp"

#include <net/if.h>

#include <algorithm>
#include <map>
#include <memory>
#include <thread>

#include "base/error.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

bool has(const std::vector<std::string_view>& words, std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool has_eligible_interface(std::string_view chosen) {
    const std::unique_ptr<struct if_nameindex, decltype(&if_freenameindex)> all(if_nameindex(),
                                                                                if_freenameindex);
    for (const auto* entry = all.get(); entry && entry->if_name; ++entry) {
        if (is_eligible(entry->if_name, chosen)) return true;
    }
    return false;
}

} // namespace

bool is_eligible(std::string_view interface, std::string_view chosen) {
    return chosen.empty() ? interface != "lo" : has(split(chosen, ", "), interface);
}

void await_interfaces(std::string_view chosen, FunctionRef<bool()> attempt) {
    const Time deadline = Clock::now() + settings().link_timeout;
    while (!attempt() && has_eligible_interface(chosen) && Clock::now() < deadline)
        std::this_thread::sleep_for(100ms);
}

std::string describe_interfaces(const std::string& chosen) {
    std::map<std::string, std::string> addresses;
    await_interfaces(chosen, [&] {
        for (const NetworkAddress& found : network_addresses(chosen))
            addresses[found.interface] += " " + found.text;
        return !addresses.empty();
    });
    if (addresses.empty() && chosen.empty())
        fail("no network interface leads to other hosts; a container must share its host's network");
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
    if (other_host == own_host) return paths;
    for (Interface& path : paths)
        std::erase_if(path.addresses, [&](std::string_view address) { return has(own, address); });
    return paths;
}

} // namespace yasmin::runtime::transport::tcp
