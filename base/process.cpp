#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "base/cgroup.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/mapping.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// The lowest pids.max of this process's control group and those above it.
std::optional<std::uint64_t> cgroup_process_limit() {
    std::optional<std::uint64_t> lowest;
    for (const std::string& folder : find_cgroup("pids").folders) {
        const std::optional<std::uint64_t> limit = number_in_file(folder + "/pids.max");
        if (limit && (!lowest || limit < lowest)) lowest = limit;
    }
    return lowest;
}

} // namespace

std::string spawn_error_text(int error) {
    if (error != EAGAIN) return std::generic_category().message(error);
    std::vector<std::string> limits;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        limits.push_back(fmt::format("ulimit -u is {}", limit.rlim_cur));
    if (const std::optional<std::uint64_t> pids = cgroup_process_limit())
        limits.push_back(fmt::format("the cgroup's pids.max is {}", *pids));
    if (::getrlimit(RLIMIT_AS, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY) // no room for a thread's stack
        limits.push_back(fmt::format("ulimit -v is {}", limit.rlim_cur >> 10));
    if (limits.empty()) limits.emplace_back("see kernel.threads-max and kernel.pid_max");
    return fmt::format("the limit on processes and threads is reached ({})", joined(limits, ", "));
}

void fail_to_spawn(std::string_view what) { fail("{}: {}", what, spawn_error_text(errno)); }

Process::Process(const Command& command) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int target = 0;
    for (const int fd : {command.in, command.out, command.err}) {
        if (fd < 0) {
            posix_spawn_file_actions_addopen(&files, target++, "/dev/null", O_RDWR, 0);
        } else {
            posix_spawn_file_actions_adddup2(&files, fd, target++);
        }
    }
    if (!command.terminal.empty()) // the first that a session's leader opens is its controlling one
        posix_spawn_file_actions_addopen(&files, target, command.terminal.c_str(), O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, target);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    if (command.blocks_hangup) sigaddset(&signals, SIGHUP);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (command.own_session ? POSIX_SPAWN_SETSID : 0));

    const std::vector<char*> argv = c_strings(command.argv);
    const int error = posix_spawnp(&pid_, argv[0], &files, &attributes, argv.data(),
                                   command.environment ? c_strings(*command.environment).data() : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = error;
    if (error) fail_to_spawn("cannot run " + command.argv[0]);
}

Process::~Process() {
    signal(SIGKILL);
    if (pid_) wait();
}

void Process::signal(int number) const {
    if (pid_) ::kill(pid_, number);
}

int Process::wait() {
    int status = 0;
    if (const pid_t pid = release()) TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
    return shell_status(status);
}

std::optional<int> Process::try_wait() {
    int status = 0;
    if (pid_ && ::waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
    pid_ = 0;
    return shell_status(status);
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::string signal_name(int signal) {
    const char* name = ::sigabbrev_np(signal);
    return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

Captured capture(std::vector<std::string> argv, std::string_view input, std::chrono::milliseconds limit) {
    const Fd in = make_memory_file("input", 0);
    if (!write_all(in.get(), input) || ::lseek(in.get(), 0, SEEK_SET) < 0) fail_errno("cannot store input");
    Pipe out = make_pipe(), err = make_pipe();
    const Command command{
        .argv = std::move(argv), .in = in.get(), .out = out.write.get(), .err = err.write.get()};
    Process process(command);
    out.write.reset();
    err.write.reset();

    Captured result{};
    pollfd open[] = {{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}};
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (open[0].fd >= 0 || open[1].fd >= 0) {
        const auto left = std::chrono::ceil<decltype(limit)>(deadline - std::chrono::steady_clock::now());
        if (left.count() <= 0) fail("{} did not finish within {} s", command.argv[0], limit.count() / 1000.0);
        if (::poll(open, 2, static_cast<int>(left.count())) <= 0) continue;
        for (pollfd& stream : open) {
            if (!stream.revents) continue;
            char block[1 << 14];
            const ssize_t count = TEMP_FAILURE_RETRY(::read(stream.fd, block, sizeof block));
            if (count > 0) {
                (&stream == open ? result.out : result.err).append(block, count);
            } else {
                stream.fd = -1;
            }
        }
    }
    result.status = process.wait();
    return result;
}

std::vector<std::string> current_environment() {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable; ++variable) variables.emplace_back(*variable);
    return variables;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

pid_t parent_of(pid_t pid) try {
    const std::string status = read_file(fmt::format("/proc/{}/stat", pid));
    pid_t parent = 0;
    std::sscanf(&status[status.rfind(')') + 1], " %*c %d", &parent);
    return parent;
} catch (const Error&) {
    return 0;
}

std::string own_executable() {
    char path[PATH_MAX];
    const ssize_t size = checked(::readlink("/proc/self/exe", path, sizeof path), "/proc/self/exe");
    return {path, static_cast<std::size_t>(size)};
}

std::string current_directory() {
    const std::unique_ptr<char, void (*)(void*)> path(::get_current_dir_name(), std::free);
    if (!path) fail_errno("cannot find the working directory");
    return path.get();
}

std::string own_host_name() {
    char name[HOST_NAME_MAX + 1] = {};
    checked(::gethostname(name, sizeof name - 1), "cannot get the host's name");
    return name;
}

} // namespace yasmin
