// Finds a process's control groups, of either version.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yasmin {

/// A process's place in the hierarchy of one controller.
struct Cgroup {
    bool is_v2 = false;
    /// Its own folder, and then those above it that can be seen. Empty if the hierarchy is not mounted.
    std::vector<std::string> folders;
};

/// `process` 0 is the caller.
Cgroup find_cgroup(std::string_view controller, pid_t process = 0);

/// The same from the texts of /proc/PID/cgroup and /proc/self/mountinfo.
Cgroup locate_cgroup(std::string_view controller, std::string_view membership, std::string_view mounts);

/// The number that a file such as memory.max holds. Nothing if it says "max", or cannot be read.
std::optional<std::uint64_t> number_in_file(const std::string& path);

/// The number after `key` at the start of a line, as in memory.stat and /proc/meminfo.
std::optional<std::uint64_t> number_after(std::string_view key, std::string_view text);

/// Empty if it cannot be read.
std::string read_if_there(const std::string& path);

} // namespace yasmin
