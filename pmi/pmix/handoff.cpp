// Left to itself the library would listen on a port that every user of the host can reach, and believe
// the user id that a client claims. It declares a hook for accepting connections but never calls it,
// so this program interposes the system calls.

#include "pmi/pmix/handoff.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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

/// The agent has asked the kernel who the client is. In a user namespace, the client itself knows other ids,
/// which the library would refuse. Its greeting starts with them: "native", their size in network order, uid
/// and gid.
[[gnu::visibility("default")]] ssize_t recv(int socket, void* to, size_t size, int flags) {
    using namespace std::literals;
    constexpr std::string_view kHead = "native\0\0\0\0\x08"sv;
    const std::uint32_t ids[] = {::geteuid(), ::getegid()};
    const ssize_t received = ::recvfrom(socket, to, size, flags, nullptr, nullptr);
    auto* bytes = static_cast<char*>(to);
    if (received >= static_cast<ssize_t>(kHead.size() + sizeof ids) &&
        std::string_view(bytes, received).starts_with(kHead))
        std::memcpy(bytes + kHead.size(), ids, sizeof ids);
    return received;
}
}
