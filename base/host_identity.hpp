// Whether two processes are on one host, whatever names it goes by.
#pragma once

#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/process.hpp"

namespace yasmin {

/// Its device and inode.
inline std::string file_identity(const char* path) {
    struct stat file {};
    checked(::stat(path, &file), path);
    return fmt::format("{}:{}", file.st_dev, file.st_ino);
}

/// Equal for one user's processes that share a kernel and a network, and so can share memory and sockets.
inline std::string host_identity() {
    return fmt::format("{}{} {}", read_file("/proc/sys/kernel/random/boot_id"),
                       file_identity("/proc/self/ns/net"), ::geteuid());
}

/// The first few, which is much quicker than listing every interface.
inline std::string own_ipv4_addresses() {
    std::array<ifreq, 32> entries{};
    ifconf list{.ifc_len = sizeof entries, .ifc_ifcu = {.ifcu_req = entries.data()}};
    const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    if (::ioctl(socket.get(), SIOCGIFCONF, &list) < 0) return {};
    std::string text;
    for (const ifreq& entry : std::span(entries).first(list.ifc_len / sizeof(ifreq))) {
        sockaddr_in address;
        std::memcpy(&address, &entry.ifr_addr, sizeof address);
        text += fmt::format("{:08x}", address.sin_addr.s_addr);
    }
    return text;
}

/// Equal if they also share their root folder, process ids, host name and addresses, so that either can start
/// the other's programs. Containers on the host's network differ here, and so do clones of a running virtual
/// machine, which keep its boot id. Mount namespaces do not count: many sites give each login its own.
inline std::string login_identity() {
    return fmt::format("{} {} {} {} {}", host_identity(), file_identity("/"),
                       file_identity("/proc/self/ns/pid"), own_host_name(), own_ipv4_addresses());
}

} // namespace yasmin
