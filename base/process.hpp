// Helper programs: ssh, srun, sbatch and the like.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace yasmin {

struct Command {
    std::vector<std::string> argv; ///< The first is looked up in PATH. No shell is involved.
    std::optional<std::vector<std::string>> environment; ///< NAME=VALUE; by default, this process's.
    int in = -1, out = -1, err = -1;                     ///< Its standard streams; -1 is /dev/null.
    bool own_session = false;   ///< Out of reach of the terminal and its Ctrl-C; cannot prompt either.
    std::string terminal;       ///< The path of a controlling terminal for that session, after all.
    bool blocks_hangup = false; ///< It starts with SIGHUP blocked, and so do its children.
};

/// Owns a child process, which starts with default signal handling and only its three streams open.
/// Destruction kills and reaps it. To learn of its end on an event loop, watch a pipe that it holds.
class Process {
public:
    Process() = default;
    /// Throws an Error that names the program.
    explicit Process(const Command& command);
    Process(Process&& other) noexcept : pid_(other.release()) {}
    Process& operator=(Process&& other) noexcept {
        std::swap(pid_, other.pid_);
        return *this;
    }
    ~Process();

    /// 0 once it is reaped.
    pid_t pid() const { return pid_; }
    void signal(int number) const;
    /// Blocks. Returns the status as a shell gives it.
    int wait();
    /// The same, or nothing while it runs.
    std::optional<int> try_wait();
    /// Lets it run on, unowned.
    pid_t release() { return std::exchange(pid_, 0); }

private:
    pid_t pid_ = 0;
};

/// The text of an errno from creating a process or thread. For EAGAIN it names the limits that are in force.
std::string spawn_error_text(int error);

/// Throws "WHAT: <that text for errno>".
[[noreturn]] void fail_to_spawn(std::string_view what);

/// From what waitpid gives to what a shell gives: the exit code, or 128 + the signal.
int shell_status(int wait_status);

/// As in "SIGSEGV".
std::string signal_name(int signal);

struct Captured {
    int status;
    std::string out, err;
};

/// Runs a program to its end with `input` as its standard input. Throws if that takes longer than `limit`.
Captured capture(std::vector<std::string> argv, std::string_view input = {},
                 std::chrono::milliseconds limit = std::chrono::minutes(5));

/// This process's variables, as NAME=VALUE.
std::vector<std::string> current_environment();

/// What exec takes: pointers into `strings`, and a null.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// 0 if the process has ended, or its parent is out of sight.
pid_t parent_of(pid_t pid);

/// The absolute path of the running executable.
std::string own_executable();

/// As the shell names it: a path through a link or an automounter is the one that other hosts share.
std::string current_directory();

std::string own_host_name();

} // namespace yasmin
