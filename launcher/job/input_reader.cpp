#include "launcher/job/input_reader.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "base/thread.hpp"

namespace yasmin::job {
namespace {

constexpr std::size_t kBlock = 128 << 10;
constexpr int kBackgroundPause = 200; // ms

} // namespace

struct InputReader::State : std::enable_shared_from_this<State> {
    std::mutex mutex;
    EventLoop* loop = nullptr; ///< Null once the reader is gone.
    std::function<void(std::string)> deliver;
    Fd allowance{checked(::eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE), "eventfd")};
    Fd cancelled{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")};
    off_t position = -1; ///< In a regular file.

    /// False if cancelled.
    bool await(int fd, int limit = -1) const {
        pollfd events[] = {{cancelled.get(), POLLIN, 0}, {fd, POLLIN, 0}};
        ::poll(events, 2, limit);
        return events[0].revents == 0;
    }

    /// Nothing if cancelled.
    std::optional<std::size_t> read_into(char* buffer) {
        while (await(STDIN_FILENO)) {
            const ssize_t count = position < 0 ? ::read(STDIN_FILENO, buffer, kBlock)
                                               : ::pread(STDIN_FILENO, buffer, kBlock, position);
            if (count > 0 && position >= 0) position += count;
            if (count >= 0) return count;
            // With SIGTTIN blocked, a read from the background fails instead of stopping the process.
            if (errno == EIO && ::isatty(STDIN_FILENO)) {
                await(-1, kBackgroundPause);
            } else if (errno != EAGAIN) {
                return 0;
            }
        }
        return std::nullopt;
    }

    void run() {
        const std::unique_ptr<char[]> buffer(new char[kBlock]);
        for (eventfd_t one = 0; await(allowance.get()) && ::eventfd_read(allowance.get(), &one) == 0;) {
            const std::optional<std::size_t> size = read_into(buffer.get());
            const std::lock_guard lock(mutex);
            if (!size || !loop) return;
            loop->post([self = shared_from_this(), block = std::string(buffer.get(), *size)]() mutable {
                if (self->loop) self->deliver(std::move(block));
            });
            if (*size == 0) return;
        }
    }
};

InputReader::InputReader(EventLoop& loop, std::function<void(std::string)> deliver)
    : state_(std::make_shared<State>()) {
    state_->loop = &loop;
    state_->deliver = std::move(deliver);
    struct stat file {};
    if (::fstat(STDIN_FILENO, &file) == 0 && S_ISREG(file.st_mode))
        state_->position = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
    run_detached([state = state_] { state->run(); });
}

InputReader::~InputReader() {
    const std::lock_guard lock(state_->mutex);
    state_->loop = nullptr;
    ::eventfd_write(state_->cancelled.get(), 1);
}

void InputReader::allow(int blocks) { ::eventfd_write(state_->allowance.get(), blocks); }

bool InputReader::needed() {
    struct stat file {};
    return ::fstat(STDIN_FILENO, &file) == 0 && !(S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3));
}

} // namespace yasmin::job
