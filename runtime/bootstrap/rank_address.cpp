#include "runtime/bootstrap/rank_address.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "pmi/rank_socket.h"

namespace yasmin::runtime {
namespace {

std::optional<RankAddress> address_of(std::string_view port, std::string_view id) {
    const std::optional<int> port_number = to_count(port), id_number = to_count(id);
    if (!port_number || !id_number) return std::nullopt;
    return RankAddress{*port_number, *id_number};
}

std::optional<RankAddress> address_in_name(std::string_view name) {
    constexpr std::string_view kPrefix = RANK_SOCKET_PREFIX;
    if (!name.starts_with(kPrefix)) return std::nullopt;
    const std::vector<std::string_view> parts = split(name.substr(kPrefix.size()), "-");
    return parts.size() == 3 ? address_of(parts[0], parts[1]) : std::nullopt;
}

std::optional<RankAddress> address_in_socket_of(pid_t pid) {
    struct stat socket {};
    if (stat(fmt::format("/proc/{}/fd/{}", pid, RANK_SOCKET_FD).c_str(), &socket) != 0 ||
        !S_ISSOCK(socket.st_mode))
        return std::nullopt;
    // Each line ends with a socket's inode and its name.
    const std::string sockets = read_file(fmt::format("/proc/{}/net/unix", pid));
    const std::string mark = fmt::format(" {} @", socket.st_ino);
    const std::size_t line = sockets.find(mark);
    if (line == sockets.npos) return std::nullopt;
    const std::string_view rest = std::string_view(sockets).substr(line + mark.size());
    return address_in_name(rest.substr(0, rest.find('\n')));
}

bool is_parallel_program(pid_t pid) try {
    const std::string maps = read_file(fmt::format("/proc/{}/maps", pid));
    return contains(maps, "/libyasmin.so") || contains(maps, "/libmpi");
} catch (const Error&) {
    return false;
}

} // namespace

std::optional<RankAddress> address_in_environment() {
    constexpr std::string_view kPrefix = RANK_PORT_PREFIX;
    const std::string_view port = variable("PMI_PORT"), socket = variable("PMI_FD");
    const bool has_other_socket = !socket.empty() && to_count(socket) != RANK_SOCKET_FD;
    const bool has_other_pmix =
        !variable("PMIX_NAMESPACE").empty() && !variable("PMIX_SERVER_URI4").ends_with(port);
    if (!port.starts_with(kPrefix) || has_other_socket || has_other_pmix) return std::nullopt;
    return address_of(port.substr(kPrefix.size()), variable("PMI_ID"));
}

std::optional<RankAddress> address_in_own_socket() { return address_in_name(local_name_of(RANK_SOCKET_FD)); }

std::optional<RankAddress> address_in_inherited_socket() {
    std::optional<RankAddress> address = address_in_own_socket();
    std::vector<pid_t> passed;
    try {
        for (pid_t pid = getppid(); pid > 0; pid = parent_of(pid)) {
            const std::optional<RankAddress> theirs = address_in_socket_of(pid);
            if (address && theirs != address) break;
            address = theirs;
            passed.push_back(pid);
        }
    } catch (const Error&) { // the ancestor has just ended
    }
    return address && std::ranges::none_of(passed, is_parallel_program) ? address : std::nullopt;
}

} // namespace yasmin::runtime
