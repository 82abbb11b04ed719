#include "launcher/agent/spawner.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/clone.hpp"
#include "base/exit_status.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "pmi/rank_socket.h"

namespace yasmin::agent {
namespace {

constexpr std::size_t kStack = 64 << 10;
constexpr std::array kTargets{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, RANK_SOCKET_FD};

/// A name must occur once: programs disagree on which of two counts.
std::vector<char*> merged(const std::vector<std::string>& common, const std::vector<std::string>& own) {
    std::vector<char*> all;
    all.reserve(common.size() + own.size() + 1);
    for (const std::string& variable : common) {
        const std::string_view name(variable.data(), variable.find('=') + 1);
        const auto replaces = [&](const std::string& other) {
            return other[0] == variable[0] && other.starts_with(name);
        };
        if (std::none_of(own.begin(), own.end(), replaces))
            all.push_back(const_cast<char*>(variable.c_str()));
    }
    const std::vector<char*> rest = c_strings(own);
    all.insert(all.end(), rest.begin(), rest.end());
    return all;
}

} // namespace

/// Shared with the child, which borrows this process's memory until it calls exec.
struct Spawner::Launch {
    const Spawner& spawner;
    const Program& program;
    const Binding& binding;
    std::vector<char*> argv, environment;
    int error = 0;
    const char* failed_step = nullptr; ///< Null for exec itself.
};

Spawner::Spawner(const protocol::Inheritance& inheritance)
    : null_(checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null")),
      umask_(inheritance.umask),
      stack_(Mapping::zeroes(kStack)) {
    ask_for_short_slices(); // or each start would wait behind the rank before it
    for (Fd& slot : slots_)
        slot.reset(checked(::fcntl(null_.get(), F_DUPFD_CLOEXEC, RANK_SOCKET_FD + 1), "dup"));
    for (const protocol::Limit& wanted : inheritance.limits) {
        rlimit own{};
        if (::getrlimit(wanted.resource, &own) < 0) continue;
        const rlim_t hard = std::min<rlim_t>(wanted.hard, own.rlim_max),
                     soft = std::min<rlim_t>(wanted.soft, hard);
        if (soft < wanted.soft)
            log::info("this host holds resource limit {} down to {}", wanted.resource, soft);
        if (soft != own.rlim_cur || hard != own.rlim_max) limits_.push_back({wanted.resource, soft, hard});
    }
}

int Spawner::become_rank(void* shared) {
    Launch& launch = *static_cast<Launch*>(shared);
    const Spawner& spawner = launch.spawner;
    const auto require = [&](bool done, const char* step) {
        if (done) return;
        launch.error = errno;
        launch.failed_step = step;
        ::_exit(kNotFound);
    };
    // Takes a private copy of the low descriptors only. Before Linux 5.9 it has to be all of them.
    require(::close_range(spawner.slots_.back().get() + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0 ||
                ::unshare(CLONE_FILES) == 0,
            "set up its descriptors");
    for (std::size_t i = 0; i < kTargets.size(); ++i) {
        require(::dup2(spawner.slots_[i].get(), kTargets[i]) >= 0, "set up its descriptors");
    }
    require(::setpgid(0, 0) == 0 && ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "give it a process group");
    // Where ptrace is limited to descendants, this admits the agent's inspector and gdb. Elsewhere it fails.
    ::prctl(PR_SET_PTRACER, ::getppid());
    require(::chdir(launch.program.directory.c_str()) == 0, "enter its working directory");
    require(apply_binding(launch.binding), "bind it to its CPUs");
    for (const protocol::Limit& limit : spawner.limits_) {
        const rlimit value{limit.soft, limit.hard};
        require(::setrlimit(limit.resource, &value) == 0, "set its resource limits");
    }
    ::umask(spawner.umask_);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execve(launch.program.path.c_str(), launch.argv.data(), launch.environment.data());
    require(false, nullptr);
    return 0;
}

pid_t Spawner::spawn(Program& program, const std::vector<std::string>& variables,
                     const Descriptors& descriptors, const Binding& binding) {
    Launch launch{*this, program, binding, c_strings(program.argv), merged(program.environment, variables)};
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        if (descriptors[i] >= 0) checked(::dup3(descriptors[i], slots_[i].get(), O_CLOEXEC), "dup");
    }
    const pid_t pid =
        __clone(become_rank, stack_.data() + kStack, CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &launch);
    if (pid < 0) {
        launch.error = errno;
        launch.failed_step = "create its process";
    }
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        if (descriptors[i] >= 0) ::dup3(null_.get(), slots_[i].get(), O_CLOEXEC);
    }
    if (launch.error == 0) return pid;

    if (pid > 0) ::waitpid(pid, nullptr, 0);
    if (launch.failed_step) {
        throw StartError(kOwnFailure, fmt::format("cannot start {}: failed to {}: {}", program.path,
                                                  launch.failed_step, spawn_error_text(launch.error)));
    }
    recover_from_exec(program, launch.error);
    return spawn(program, variables, descriptors, binding);
}

} // namespace yasmin::agent
