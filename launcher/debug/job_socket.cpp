#include "launcher/debug/job_socket.hpp"

#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"

namespace yasmin::debug {
namespace {

std::string socket_name(const std::string& job) { return fmt::format("yasmin-job-{}-{}", ::geteuid(), job); }

} // namespace

Fd listen_as_job(const std::string& job) { return listen_local(socket_name(job)); }

Fd connect_to_job(const std::string& job) { return connect_to_own(socket_name(job)); }

std::vector<std::string> list_jobs() {
    const std::string sockets = read_file("/proc/net/unix"), start = "@" + socket_name("");
    std::set<std::string> jobs;
    for (const std::string_view word : split(sockets)) {
        if (word.starts_with(start)) jobs.emplace(word.substr(start.size()));
    }
    return {jobs.begin(), jobs.end()};
}

} // namespace yasmin::debug
