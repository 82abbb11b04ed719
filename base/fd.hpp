#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace yasmin {

/// Owns a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(other.release()) {}
    Fd& operator=(Fd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~Fd() { reset(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1);

private:
    int fd_ = -1;
};

struct Pipe {
    Fd read, write;
};

/// Both ends are closed on exec.
Pipe make_pipe();

/// A pseudo-terminal, with its master as `read`. Both are closed on exec. Empty, with errno set, if the host
/// has none left.
Pipe make_terminal();

/// The copy is closed on exec, and never takes the place of a standard stream.
Fd duplicate(int fd);

/// Lets this process open as many descriptors as it may.
void raise_descriptor_limit();

void set_nonblocking(int fd, bool on = true);

/// Blocks until every byte is written. On failure returns false and leaves errno set.
bool write_all(int fd, std::string_view bytes);

/// Blocks until `size` bytes are read. Returns false on failure or end-of-file.
bool read_exactly(int fd, void* to, std::size_t size);

/// Throws an Error that names the path.
std::string read_file(const std::string& path);

} // namespace yasmin
