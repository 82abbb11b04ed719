#include "runtime/support/hardware.hpp"

#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::runtime {
namespace {

std::vector<std::string> glob_paths(const std::string& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

/// Empty if the kernel does not tell.
std::string read_attribute(const std::string& path) {
    try {
        return std::string(trimmed(read_file(path)));
    } catch (const Error&) {
        return {};
    }
}

std::string domain_of_processor(Domain domain, int processor) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/", processor);
    if (domain == Domain::socket) return read_attribute(folder + "topology/physical_package_id");
    if (domain == Domain::numa) {
        const std::vector<std::string> nodes = glob_paths(folder + "node[0-9]*");
        return nodes.empty() ? "the only one" : nodes.front().substr(folder.size());
    }
    for (const std::string& cache : glob_paths(folder + "cache/index*")) {
        if (read_attribute(cache + "/level") == "3") return read_attribute(cache + "/shared_cpu_list");
    }
    return {};
}

/// Empty for an address that does not route.
std::string bytes_of_address(const sockaddr& address) {
    if (address.sa_family == AF_INET)
        return {reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in&>(address).sin_addr),
                sizeof(in_addr)};
    if (address.sa_family != AF_INET6) return {};
    const in6_addr& bytes = reinterpret_cast<const sockaddr_in6&>(address).sin6_addr;
    if (IN6_IS_ADDR_LINKLOCAL(&bytes)) return {};
    return {reinterpret_cast<const char*>(&bytes), sizeof bytes};
}

} // namespace

std::string device_identity(const std::string& name) {
    struct stat file {};
    if (!contains(name, "/")) {
        if (const unsigned index = if_nametoindex(name.c_str())) return fmt::format("interface {}", index);
        if (access(fmt::format("/sys/class/infiniband/{}/ports", name).c_str(), F_OK) == 0)
            return "adapter " + name;
    }
    if (stat(name.c_str(), &file) < 0 || !(S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode))) return {};
    if (access(name.c_str(), R_OK) < 0 && access(name.c_str(), W_OK) < 0) return {};
    return fmt::format("file {} {}", file.st_mode & S_IFMT, file.st_rdev);
}

std::string domain_identity(Domain domain) {
    cpu_set_t processors{};
    sched_getaffinity(0, sizeof processors, &processors);
    std::string common;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (!CPU_ISSET(processor, &processors)) continue;
        std::string own = domain_of_processor(domain, processor);
        if (own.empty() || (!common.empty() && own != common)) return {};
        common = std::move(own);
    }
    return common;
}

std::vector<NetworkAddress> network_addresses(std::string_view interfaces) {
    const std::vector<std::string_view> allowed = split(interfaces, ", ");
    const auto is_allowed = [&](std::string_view name) {
        return allowed.empty() || std::find(allowed.begin(), allowed.end(), name) != allowed.end();
    };
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "cannot list the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    std::vector<NetworkAddress> addresses;
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || !entry->ifa_netmask || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        const std::string_view label = entry->ifa_name, name = label.substr(0, label.find(':')); // "eth0:1"
        const std::string address = bytes_of_address(*entry->ifa_addr),
                          mask = bytes_of_address(*entry->ifa_netmask);
        if (address.empty() || mask.size() != address.size() || !(is_allowed(name) || is_allowed(label)))
            continue;
        std::string subnet = address;
        for (std::size_t byte = 0; byte < mask.size(); ++byte) subnet[byte] &= mask[byte];
        addresses.push_back({std::string(name), address_text(*entry->ifa_addr), address, subnet + mask});
    }
    return addresses;
}

std::string address_text(const sockaddr& address) {
    char text[NI_MAXHOST] = "";
    getnameinfo(&address, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0, NI_NUMERICHOST);
    return text;
}

} // namespace yasmin::runtime
