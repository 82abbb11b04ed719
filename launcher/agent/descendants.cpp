#include "launcher/agent/descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "pmi/pmix/protocol.hpp"

namespace yasmin::agent {
namespace {

struct Listed {
    pid_t pid, group;
    bool is_pmix_server;
};

std::multimap<pid_t, Listed> processes_by_parent() {
    std::multimap<pid_t, Listed> processes;
    const std::string pmix_server = fmt::format("({})", pmi::pmix::kServerName);
    DIR* proc = ::opendir("/proc");
    if (!proc) fail_errno("cannot list /proc");
    while (const dirent* entry = ::readdir(proc)) {
        const pid_t pid = std::atoi(entry->d_name);
        if (pid <= 0) continue;
        const Fd stat(::openat(::dirfd(proc), fmt::format("{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC));
        char text[160] = {};
        if (!stat || ::read(stat.get(), text, sizeof text - 1) <= 0) continue;
        const char* after_name = std::strrchr(text, ')');
        pid_t parent = 0, group = 0;
        if (after_name && std::sscanf(after_name, ") %*c %d %d", &parent, &group) == 2) {
            processes.insert({parent, {pid, group, std::strstr(text, pmix_server.c_str()) != nullptr}});
        }
    }
    ::closedir(proc);
    return processes;
}

void signal_all_but(int signal, const std::function<bool(const Listed&)>& is_spared) {
    auto processes = processes_by_parent();
    for (std::vector<pid_t> parents{::getpid()}; !parents.empty();) {
        const auto [first, last] = processes.equal_range(parents.back());
        parents.pop_back();
        for (auto child = first; child != last; ++child) {
            if (!is_spared(child->second)) ::kill(child->second.pid, signal);
            parents.push_back(child->second.pid);
        }
        processes.erase(first, last);
    }
}

} // namespace

void become_subreaper() { checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot become a subreaper"); }

void signal_descendants(int signal, const std::set<pid_t>& spared) {
    signal_all_but(signal, [&](const Listed& process) { return spared.contains(process.group); });
}

void kill_descendants(bool include_pmix_server) {
    signal_all_but(SIGKILL,
                   [=](const Listed& process) { return process.is_pmix_server && !include_pmix_server; });
}

} // namespace yasmin::agent
