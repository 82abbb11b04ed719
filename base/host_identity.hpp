// Whether two processes are on one host, whatever names it goes by.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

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

/// Equal if they also share their root folder, process ids and host name, so that either can start the
/// other's programs. Containers on the host's network differ here. Mount namespaces do not count: many sites
/// give each login its own.
inline std::string login_identity() {
    return fmt::format("{} {} {} {}", host_identity(), file_identity("/"), file_identity("/proc/self/ns/pid"),
                       own_host_name());
}

} // namespace yasmin
