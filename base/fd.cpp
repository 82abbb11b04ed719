#include "base/fd.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/standard_streams.hpp"

namespace yasmin {

void Fd::reset(int fd) {
    if (fd_ >= 0) ::close(fd_);
    fd_ = fd;
}

Pipe make_pipe() {
    int ends[2];
    checked(::pipe2(ends, O_CLOEXEC), "cannot create a pipe");
    return {Fd(ends[0]), Fd(ends[1])};
}

Pipe make_terminal() {
    constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    Fd master(::posix_openpt(kFlags));
    if (!master || ::unlockpt(master.get()) < 0) return {};
    Fd slave(::ioctl(master.get(), TIOCGPTPEER, kFlags));
    return slave ? Pipe{std::move(master), std::move(slave)} : Pipe{};
}

Fd duplicate(int fd) {
    return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "cannot copy a descriptor"));
}

void raise_descriptor_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

void set_nonblocking(int fd, bool on) {
    const int flags = checked(::fcntl(fd, F_GETFL), "fcntl");
    checked(::fcntl(fd, F_SETFL, on ? flags | O_NONBLOCK : flags & ~O_NONBLOCK), "fcntl");
}

bool write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
        if (count < 0) return false;
        bytes.remove_prefix(count);
    }
    return true;
}

bool read_exactly(int fd, void* to, std::size_t size) {
    for (std::size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, static_cast<char*>(to) + done, size - done));
        if (count <= 0) return false;
        done += count;
    }
    return true;
}

std::string read_file(const std::string& path) {
    const Fd file = open_descriptor([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC); });
    checked(file.get(), path);
    std::string text;
    std::string block(1 << 14, '\0'); // the caller may be a program's thread, with a small stack
    while (const ssize_t count =
               checked(TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size())), path)) {
        text.append(block, 0, count);
    }
    return text;
}

} // namespace yasmin
