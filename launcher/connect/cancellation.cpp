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
    for (;;) {
        const long left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        pollfd fds[] = {{event_.get(), POLLIN}, {fd, events}};
        checked(TEMP_FAILURE_RETRY(::poll(fds, 2, std::clamp(left, 0L, 60'000L))), "poll");
        if (fds[0].revents) throw Cancelled();
        if (fds[1].revents) return true;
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
