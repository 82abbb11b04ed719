#include "launcher/debug/process_view.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::debug {
namespace {

/// Empty if the process has ended, or keeps it from us.
std::string read_proc(pid_t pid, std::string_view file) try {
    return read_file(fmt::format("/proc/{}/{}", pid, file));
} catch (const Error&) {
    return "";
}

std::vector<pid_t> children_of(pid_t pid) {
    std::vector<pid_t> children;
    for (const pid_t thread : threads_of(pid)) {
        const std::string list = read_proc(pid, fmt::format("task/{}/children", thread));
        for (const std::string_view id : split(list)) children.push_back(to_count(id).value_or(0));
    }
    return children;
}

std::optional<pid_t> find_parallel_program(pid_t pid) {
    const std::string maps = read_proc(pid, "maps");
    if (contains(maps, "/libyasmin.so") || contains(maps, "/libmpi")) return pid;
    for (const pid_t child : children_of(pid)) {
        if (const std::optional<pid_t> found = find_parallel_program(child)) return found;
    }
    return std::nullopt;
}

bool only_waits(pid_t pid) {
    // Bubblewrap's and Apptainer's processes, which wait in calls that any program might be in.
    constexpr std::string_view kStarters[] = {"bwrap\n", "starter\n", "starter-suid\n", "appinit\n",
                                              "sinit\n"};
    const std::string place = read_proc(pid, "wchan");
    return contains(place, "do_wait") || contains(place, "sigsuspend") ||
           std::ranges::count(kStarters, read_proc(pid, "comm")) > 0;
}

using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const std::string& path) {
    struct stat file {};
    if (::stat(path.c_str(), &file) != 0) return std::nullopt;
    return FileId{file.st_dev, file.st_ino};
}

} // namespace

std::vector<pid_t> threads_of(pid_t pid) {
    std::vector<pid_t> threads;
    DIR* folder = ::opendir(fmt::format("/proc/{}/task", pid).c_str());
    if (!folder) return threads;
    while (const dirent* entry = ::readdir(folder)) {
        if (const pid_t thread = std::atoi(entry->d_name)) threads.push_back(thread);
    }
    ::closedir(folder);
    return threads;
}

MemoryMap memory_map_of(pid_t pid) { return parse_memory_map(read_proc(pid, "maps")); }

/// The C library keeps a thread's record above its stack, and tells the kernel of a list in that record.
std::vector<std::uint64_t> stack_tops_of(pid_t pid) {
    std::vector<std::uint64_t> tops;
    for (const pid_t thread : threads_of(pid)) {
        std::uintptr_t list = 0;
        std::size_t size = 0;
        if (thread != pid && ::syscall(SYS_get_robust_list, thread, &list, &size) == 0) tops.push_back(list);
    }
    return tops;
}

pid_t behind_wrappers(pid_t rank) {
    if (const std::optional<pid_t> program = find_parallel_program(rank)) return *program;
    pid_t pid = rank;
    for (std::vector<pid_t> children; only_waits(pid) && !(children = children_of(pid)).empty();)
        pid = children.front();
    return pid;
}

pid_t thread_seen_from_here(pid_t process, pid_t own_id) {
    for (const pid_t thread : threads_of(process)) {
        const std::string status = read_proc(process, fmt::format("task/{}/status", thread));
        for (const std::string_view line : split(status, "\n")) {
            if (line.starts_with("NSpid:") && to_count(split(line).back()) == own_id) return thread;
        }
    }
    return own_id;
}

std::string path_seen_from_here(pid_t process, const std::string& path) {
    if (!path.starts_with('/')) return path;
    const std::string inside = fmt::format("/proc/{}/root{}", process, path);
    const std::optional<FileId> file = id_of(inside);
    if (!file || file == id_of(path)) return path;

    // An open folder keeps its mount. Ranks with one image get one path, so that each file is read once.
    static std::map<FileId, std::string> known;
    const auto [entry, is_new] = known.try_emplace(*file);
    if (is_new) {
        const int folder = ::open(inside.substr(0, inside.rfind('/') + 1).c_str(), O_PATH | O_CLOEXEC);
        entry->second = fmt::format("/proc/self/fd/{}/{}", folder, base_name(path));
    }
    return entry->second;
}

} // namespace yasmin::debug
