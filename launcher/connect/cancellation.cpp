#include "launcher/connect/cancellation.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"

namespace yasmin::connect {

Cancellation::Cancellation() : event_(checked(::eventfd(0, EFD_CLOEXEC), "cannot create an event")) {}

void Cancellation::cancel() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    ::eventfd_write(event_.get(), 1);
    for (const int socket : sockets_) ::shutdown(socket, SHUT_RDWR);
}

bool Cancellation::wait(int fd, short events, Deadline deadline) const {
    pollfd one{fd, events};
    return wait({&one, 1}, deadline);
}

bool Cancellation::wait(std::span<pollfd> fds, Deadline deadline) const {
    std::vector<pollfd> all(fds.begin(), fds.end());
    all.push_back({event_.get(), POLLIN});
    for (;;) {
        const long left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        const int ready = checked(
            TEMP_FAILURE_RETRY(::poll(all.data(), all.size(), std::clamp(left, 0L, 60'000L))), "poll");
        if (all.back().revents) throw Cancelled();
        std::copy_n(all.begin(), fds.size(), fds.begin());
        if (ready > 0) return true;
        if (Clock::now() >= deadline) return false;
    }
}

Cancellation::SocketGuard::SocketGuard(Cancellation& owner, int socket) : owner_(owner), socket_(socket) {
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.cancelled_) throw Cancelled();
    owner_.sockets_.push_back(socket);
}

Cancellation::SocketGuard::~SocketGuard() {
    const std::scoped_lock lock(owner_.mutex_);
    std::erase(owner_.sockets_, socket_);
}

} // namespace yasmin::connect
