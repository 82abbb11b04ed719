#include "launcher/debug/gdb_session.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/mapping.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin::debug {
namespace {

constexpr useconds_t kPause = 10'000;
constexpr std::size_t kMaxQuoted = 500;

/// Where the runtime catches its page faults as SIGSEGV, it calls one function when it starts to, and another
/// when a fault turns out not to be its own. Its faults all have the code SEGV_ACCERR, which is 2, and
/// the server's signal to a rank that was stopped has -89.
/// A program with no `main` ends the script there, and stays at its first instruction.
constexpr std::string_view kScript = R"(set $runtime_takes_faults = 0
set breakpoint pending on
tcatch exec
continue
break sci_debug_takes_faults if ($runtime_takes_faults = 1) == 0
break sci_debug_bad_access if ($runtime_takes_faults = 0) == 1
handle SIGSEGV nostop noprint pass
catch signal SIGSEGV
condition $bpnum !$runtime_takes_faults || $_siginfo.si_code != 2 && $_siginfo.si_code != -89
set breakpoint pending auto
tbreak main
continue
)";

bool still_waits(pid_t rank) {
    try {
        return contains(read_file(fmt::format("/proc/{}/cmdline", rank)), kAwaitGdbFlag);
    } catch (const Error&) {
        return false;
    }
}

} // namespace

void become_once_traced(char** words) {
    while (contains(read_file("/proc/self/status"), "TracerPid:\t0\n")) ::usleep(kPause);
    ::execvp(words[0], words + 1);
    fail_errno(fmt::format("cannot run {}", words[0]));
}

GdbSession::GdbSession(EventLoop& loop, const Target& rank, const std::string& directory,
                       std::vector<std::string> environment, std::function<void(const Message&)> send)
    : rank_(rank), send_(std::move(send)), script_(make_memory_file("gdb-script", 0)) {
    if (!write_all(script_.get(), kScript)) fail_errno("cannot store gdb's commands");
    Pipe ends = make_terminal();
    if (!ends.read) fail_errno("cannot open a terminal for gdb");
    terminal_ = std::move(ends.read);
    const Fd& far = ends.write;
    const Command gdb{
        .argv = {"setsid", "--ctty", "gdb", "-q", "-cd", directory, "-iex", "set pagination off", "-iex",
                 fmt::format("set prompt (gdb {}) ", rank.global_rank), "-p", std::to_string(rank.pid), "-x",
                 fmt::format("/proc/{}/fd/{}", ::getpid(), script_.get())},
        .environment = std::move(environment),
        .in = far.get(),
        .out = far.get(),
        .err = far.get()};
    Process(gdb).release();
    watch_ = FdWatch(loop, terminal_.get(), [this](bool, bool) { pump(); });
}

void GdbSession::type(std::string_view keys) {
    untyped_ += keys;
    if (watch_) watch_.want(true, true);
}

void GdbSession::resize(int rows, int columns) {
    const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(columns)};
    ::ioctl(terminal_.get(), TIOCSWINSZ, &size);
}

void GdbSession::pump() {
    const ssize_t typed = ::write(terminal_.get(), untyped_.data(), untyped_.size());
    if (typed > 0) untyped_.erase(0, typed);
    watch_.want(true, !untyped_.empty());

    char block[1 << 14];
    const ssize_t count = ::read(terminal_.get(), block, sizeof block);
    if (count > 0) {
        if (first_output_.size() < kMaxQuoted) first_output_.append(block, count);
        return send_(Text{rank_.global_rank, std::string(block, count)});
    }
    if (count < 0 && errno == EAGAIN) return;
    watch_ = {};
    const std::string problem =
        fmt::format("gdb did not attach: {}", trimmed(std::string_view(first_output_).substr(0, kMaxQuoted)));
    send_(HangUp{rank_.global_rank, still_waits(rank_.pid) ? problem : ""});
}

} // namespace yasmin::debug
