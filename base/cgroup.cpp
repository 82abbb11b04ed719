#include "base/cgroup.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

struct Membership {
    bool is_v2;
    std::string_view path;
};

bool lists(std::string_view names, std::string_view controller) {
    const std::vector<std::string_view> all = split(names, ",");
    return std::ranges::find(all, controller) != all.end();
}

/// A controller that a hierarchy of version 1 has is not in that of version 2.
std::optional<Membership> membership_in(std::string_view text, std::string_view controller) {
    std::optional<Membership> found;
    for (const std::string_view line : split(text, "\n")) {
        const std::size_t names = line.find(':') + 1, path = line.find(":/", names);
        if (path == line.npos) continue;
        if (lists(line.substr(names, path - names), controller)) return {{false, line.substr(path + 1)}};
        if (line.starts_with("0::")) found = {true, line.substr(path + 1)};
    }
    return found;
}

Cgroup below(std::string_view mount_point, Membership membership) {
    Cgroup cgroup{membership.is_v2, {std::string(mount_point)}};
    for (const std::string_view name : split(membership.path, "/")) {
        if (name == "..") return {}; // outside the caller's cgroup namespace
        cgroup.folders.insert(cgroup.folders.begin(), fmt::format("{}/{}", cgroup.folders.front(), name));
    }
    return cgroup;
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    std::uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
    return number;
}

} // namespace

Cgroup locate_cgroup(std::string_view controller, std::string_view membership, std::string_view mounts) {
    const std::optional<Membership> own = membership_in(membership, controller);
    Cgroup most_visible;
    for (const std::string_view line : split(own ? mounts : "", "\n")) {
        const std::size_t type = line.find(own->is_v2 ? " - cgroup2 " : " - cgroup ");
        if (type == line.npos) continue;
        const std::vector<std::string_view> words = split(line);
        if (words.size() < 5 || (!own->is_v2 && !lists(words.back(), controller))) continue;
        // A container's mount may start below the hierarchy's root.
        const std::string_view root = words[3] == "/" ? "" : words[3];
        if (!fmt::format("{}/", own->path).starts_with(fmt::format("{}/", root))) continue;
        Cgroup cgroup = below(words[4], {own->is_v2, own->path.substr(root.size())});
        if (cgroup.folders.size() >= most_visible.folders.size()) most_visible = std::move(cgroup);
    }
    return most_visible;
}

Cgroup find_cgroup(std::string_view controller, pid_t process) {
    const std::string membership =
        read_if_there(process ? fmt::format("/proc/{}/cgroup", process) : "/proc/self/cgroup");
    const std::optional<Membership> own = membership_in(membership, controller);
    if (!own) return {};
    // The list of mounts may be long, so the usual place is tried first.
    Cgroup usual = below(own->is_v2 ? "/sys/fs/cgroup" : fmt::format("/sys/fs/cgroup/{}", controller), *own);
    if (!usual.folders.empty() && ::access((usual.folders[0] + "/cgroup.procs").c_str(), F_OK) == 0)
        return usual;
    return locate_cgroup(controller, membership, read_if_there("/proc/self/mountinfo"));
}

std::optional<std::uint64_t> number_in_file(const std::string& path) {
    return leading_number(read_if_there(path));
}

std::optional<std::uint64_t> number_after(std::string_view key, std::string_view text) {
    for (std::size_t at = text.find(key); at != text.npos; at = text.find(key, at + 1)) {
        const std::string_view rest = text.substr(at + key.size());
        if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(' ')) return leading_number(rest);
    }
    return {};
}

std::string read_if_there(const std::string& path) try {
    return ::access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
} catch (const Error&) { // it has just gone
    return "";
}

} // namespace yasmin
