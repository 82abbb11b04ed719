#include "runtime/transport/tcp/host_card.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/transport/tcp/sockets.hpp"

namespace yasmin::runtime::transport::tcp {
namespace {

bool reaches_other_hosts(const ifaddrs& entry) {
    if (!entry.ifa_addr || !(entry.ifa_flags & IFF_UP) || (entry.ifa_flags & IFF_LOOPBACK)) return false;
    if (entry.ifa_addr->sa_family == AF_INET) return true;
    return entry.ifa_addr->sa_family == AF_INET6 &&
           !IN6_IS_ADDR_LINKLOCAL(&reinterpret_cast<const sockaddr_in6*>(entry.ifa_addr)->sin6_addr);
}

bool has(const std::vector<std::string_view>& words, std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

} // namespace

std::string describe_interfaces(const std::string& chosen) {
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    const std::vector<std::string_view> allowed = split(chosen, ", ");
    std::map<std::string_view, std::string> addresses;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        const std::string_view label = entry->ifa_name, name = label.substr(0, label.find(':')); // "eth0:1"
        if (reaches_other_hosts(*entry) && (allowed.empty() || has(allowed, name) || has(allowed, label)))
            addresses[name] += " " + address_text(*entry->ifa_addr);
    }
    if (addresses.empty() && allowed.empty()) fail("no network interface leads to other hosts");
    if (addresses.empty()) fail("YASMIN_INTERFACES: none of {} is up and has an address", in_quotes(chosen));
    std::string card;
    for (const auto& [name, list] : addresses) card += fmt::format("{}{}\n", name, list);
    return card;
}

std::vector<Interface> interfaces_in(std::string_view card) {
    std::vector<Interface> interfaces;
    for (const std::string_view line : split(card, "\n")) {
        const std::vector<std::string_view> words = split(line);
        interfaces.push_back({words.at(0), {words.begin() + 1, words.end()}});
    }
    return interfaces;
}

std::uint32_t interface_with(std::string_view card, std::string_view address) {
    const std::vector<Interface> interfaces = interfaces_in(card);
    const auto owns = [&](const Interface& interface) { return has(interface.addresses, address); };
    return std::find_if(interfaces.begin(), interfaces.end(), owns) - interfaces.begin();
}

std::vector<Interface> paths_between(std::string_view own_card, std::string_view other_card) {
    const std::vector<std::string_view> own = split(own_card);
    std::vector<Interface> paths = interfaces_in(other_card);
    for (Interface& path : paths)
        std::erase_if(path.addresses, [&](std::string_view address) { return has(own, address); });
    return paths;
}

} // namespace yasmin::runtime::transport::tcp
