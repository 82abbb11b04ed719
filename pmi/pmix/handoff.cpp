// Left to itself the library would listen on a port that every user of the host can reach, and believe
// the user id that a client claims. It declares a hook for accepting connections but never calls it,
// so this program interposes the two system calls.

#include "pmi/pmix/handoff.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/unix_socket.hpp"

namespace {
int handoff = -1;
}

void yasmin::pmi::pmix::use_handoff_socket(int socket) { handoff = socket; }

extern "C" {

[[gnu::visibility("default")]] int listen(int socket, int) noexcept {
    return ::dup3(handoff, socket, O_CLOEXEC) < 0 ? -1 : 0;
}

[[gnu::visibility("default")]] int accept(int socket, sockaddr* address, socklen_t* size) {
    char byte = 0;
    std::vector<yasmin::Fd> arrived;
    const ssize_t received = yasmin::receive_with_fds(socket, &byte, 1, arrived);
    if (arrived.empty()) {
        if (received == 0) errno = EINVAL; // which the library takes for a closed listener
        if (received > 0) errno = EMFILE;
        return -1;
    }
    if (address) ::getpeername(arrived.front().get(), address, size);
    return arrived.front().release();
}
}
