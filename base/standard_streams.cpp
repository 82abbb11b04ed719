// The guard calls the kernel directly, so that it is no cancellation point.
#include "base/standard_streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.hpp"
#include "base/signals.hpp"

namespace yasmin {
namespace {

constexpr int kStreams = STDERR_FILENO + 1;

std::mutex mutex; // for the next two; held only with signals blocked
int guards = 0;
std::array<bool, kStreams> has_placeholder{};

} // namespace

bool StandardStreamsGuard::is_needed() {
    const int callers_errno = errno;
    std::array<pollfd, kStreams> streams{{{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}}};
    timespec at_once{};
    const bool failed = ::syscall(SYS_ppoll, streams.data(), streams.size(), &at_once, nullptr, 0) < 0;
    errno = callers_errno;
    return failed || std::any_of(streams.begin(), streams.end(),
                                 [](pollfd stream) { return stream.revents & POLLNVAL; });
}

StandardStreamsGuard::StandardStreamsGuard() {
    if (!active_) return;
    const int callers_errno = errno;
    const AllSignalsBlocked blocked;
    const std::scoped_lock lock(mutex);
    ++guards;
    long fd = 0;
    while ((fd = ::syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC)) >= 0 && fd < kStreams)
        has_placeholder[fd] = true;
    if (fd >= 0) ::syscall(SYS_close, fd);
    errno = callers_errno;
}

StandardStreamsGuard::~StandardStreamsGuard() {
    if (!active_) return;
    const int callers_errno = errno;
    const AllSignalsBlocked blocked;
    const std::scoped_lock lock(mutex);
    --guards;
    for (int fd = 0; guards == 0 && fd < kStreams; ++fd) {
        // The program may have put a file of its own there meanwhile.
        if (std::exchange(has_placeholder[fd], false) && ::fcntl(fd, F_GETFL) == O_PATH)
            ::syscall(SYS_close, fd);
    }
    errno = callers_errno;
}

Fd above_standard_streams(Fd fd) {
    if (!fd || fd.get() >= kStreams) return fd;
    return Fd(::fcntl(fd.get(), F_DUPFD_CLOEXEC, kStreams));
}

Fd take_standard_stream(int stream) {
    Fd taken = duplicate(stream);
    const Fd null =
        open_descriptor([] { return checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"); });
    checked(::dup2(null.get(), stream), "dup2");
    return taken;
}

} // namespace yasmin
