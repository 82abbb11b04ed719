#include "runtime/support/threads.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>

#include "base/clone.hpp"
#include "base/fd.hpp"
#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "base/text.hpp"
#include "runtime/support/helper_threads.hpp"

namespace yasmin::runtime {
namespace {

/// A process cannot trace itself, so a child that shares its memory does, and then does the work. Its exit
/// lets the threads go on.
struct StopTheWorld {
    FunctionRef<void()> work;
    int process = getpid(), caller = gettid();
    bool done = false;

    bool stop(int thread) const {
        // Signal 0 tells whether /proc counts threads as this process does.
        if (thread == caller || tgkill(process, thread, 0) < 0 || ptrace(PTRACE_SEIZE, thread, 0, 0) < 0)
            return false;
        ptrace(PTRACE_INTERRUPT, thread, 0, 0);
        siginfo_t event{};
        waitid(P_PID, thread, &event, WSTOPPED | WEXITED | WNOWAIT | __WALL); // taking it would drop a signal
        return true;
    }

    /// A thread may start another before it is stopped, so this goes on until none is new.
    static int in_child(void* opaque) {
        StopTheWorld& self = *static_cast<StopTheWorld*>(opaque);
        int stopped = 0;
        for (int before = -1; std::exchange(before, stopped) != stopped;)
            for_each_thread(self.process, [&](int thread) { stopped += self.stop(thread); });
        if (stopped > 0) self.work();
        self.done = stopped > 0;
        return 0;
    }

    /// The caller sleeps meanwhile, and lends its stack. The program gets no SIGCHLD.
    bool run() {
        alignas(64) std::byte stack[32 << 10];
        const int child = __clone(in_child, std::end(stack), CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, this);
        if (child > 0) waitpid(child, nullptr, __WALL);
        return done;
    }
};

} // namespace

void for_each_thread(int process, FunctionRef<void(int)> visit) {
    char path[32];
    std::snprintf(path, sizeof path, "/proc/%d/task", process);
    const Fd folder(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    alignas(dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(folder.get(), entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size; at += reinterpret_cast<dirent64*>(entries + at)->d_reclen) {
            if (const int thread = std::atoi(entries + at + offsetof(dirent64, d_name))) visit(thread);
        }
    }
}

std::size_t thread_count() {
    constexpr std::size_t kLinksOfAnyFolder = 2;
    struct stat threads {};
    return stat("/proc/self/task", &threads) == 0 ? threads.st_nlink - kLinksOfAnyFolder : 0;
}

std::string read_status(const std::string& folder) { return read_file(folder + "/status"); }

std::string_view status_field(std::string_view status, std::string_view name) {
    const std::size_t start = status.find(fmt::format("\n{}:", name));
    if (start == status.npos) return "";
    status.remove_prefix(start + name.size() + 2);
    return trimmed(status.substr(0, status.find('\n')));
}

bool has_only_helper_threads() {
    const unsigned helpers = helper_thread_count();
    return thread_count() == helpers + 1 && helpers == helper_thread_count();
}

void with_other_threads_stopped(FunctionRef<void()> work) {
    const AllSignalsBlocked blocked;
    const StandardStreamsGuard streams;
    int threads = 0;
    for_each_thread(getpid(), [&](int) { ++threads; });
    if (threads <= 1) return work();
    if (StopTheWorld{work}.run()) return;
    // Under Yama a child may trace its parent only with permission.
    if (prctl(PR_SET_PTRACER, getpid()) == 0 && StopTheWorld{work}.run()) return;
    work();
}

} // namespace yasmin::runtime
