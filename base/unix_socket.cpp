#include "base/unix_socket.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/standard_streams.hpp"

namespace yasmin {
namespace {

constexpr std::size_t kMaxFds = 253; // the kernel's limit for one message

struct LocalAddress {
    explicit LocalAddress(std::string_view name)
        : size(offsetof(sockaddr_un, sun_path) + 1 +
               name.copy(address.sun_path + 1, sizeof address.sun_path - 1)) {}
    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

    sockaddr_un address{.sun_family = AF_UNIX};
    socklen_t size;
};

Fd make_socket(int type) {
    return Fd(checked(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "cannot create a socket"));
}

} // namespace

std::pair<Fd, Fd> make_socket_pair(int type) {
    const StandardStreamsGuard guard;
    int ends[2];
    checked(::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends), "cannot create a socket pair");
    return {above_standard_streams(Fd(ends[0])), above_standard_streams(Fd(ends[1]))};
}

bool is_socket(int fd) {
    struct stat file {};
    return ::fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode);
}

void bind_local(const Fd& socket, std::string_view name) {
    const LocalAddress address(name);
    checked(::bind(socket.get(), address.get(), address.size), "cannot bind a local socket");
}

std::string local_name_of(int fd) {
    constexpr std::size_t kHead = offsetof(sockaddr_un, sun_path) + 1;
    sockaddr_un address{};
    socklen_t size = sizeof address;
    const bool is_local =
        ::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size) == 0 && address.sun_family == AF_UNIX;
    return is_local && size > kHead && address.sun_path[0] == '\0'
               ? std::string(address.sun_path + 1, size - kHead)
               : "";
}

Fd listen_local(std::string_view name, int type) {
    Fd socket = make_socket(type);
    bind_local(socket, name);
    checked(::listen(socket.get(), SOMAXCONN), "cannot listen on a local socket");
    return socket;
}

Fd connect_local(std::string_view name, int type) {
    Fd socket = make_socket(type);
    const LocalAddress address(name);
    if (TEMP_FAILURE_RETRY(::connect(socket.get(), address.get(), address.size)) < 0) socket.reset();
    return socket;
}

Fd connect_to_own(std::string_view name) {
    Fd socket = connect_local(name, SOCK_STREAM | SOCK_NONBLOCK);
    if (!socket || peer_of(socket.get()).uid != ::geteuid()) return {};
    checked(::fcntl(socket.get(), F_SETFL, 0), "cannot make a socket block");
    return socket;
}

Fd accept_owner(const Fd& listener) {
    Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    return socket && peer_of(socket.get()).uid == ::geteuid() ? std::move(socket) : Fd();
}

ucred peer_of(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    checked(::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size), "cannot identify a local peer");
    return peer;
}

bool send_with_fds(int socket, std::string_view bytes, std::span<const int> fds) {
    if (fds.size() > kMaxFds) fail("cannot pass {} descriptors at once", fds.size());
    alignas(cmsghdr) char control[CMSG_SPACE(kMaxFds * sizeof(int))] = {};
    iovec part{const_cast<char*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    if (!fds.empty()) {
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(fds.size_bytes());
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        *header = {.cmsg_len = CMSG_LEN(fds.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
    }
    return TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL)) == std::ssize(bytes);
}

ssize_t receive_with_fds(int socket, void* to, std::size_t size, std::vector<Fd>& fds) {
    alignas(cmsghdr) char control[CMSG_SPACE(kMaxFds * sizeof(int))];
    iovec part{to, size};
    msghdr message{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    const StandardStreamsGuard guard;
    const ssize_t count = TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    const cmsghdr* header = count < 0 ? nullptr : CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS) {
        const auto* received = reinterpret_cast<const int*>(CMSG_DATA(header));
        for (std::size_t i = 0; i < (header->cmsg_len - CMSG_LEN(0)) / sizeof(int); ++i)
            fds.push_back(above_standard_streams(Fd(received[i])));
    }
    return count;
}

} // namespace yasmin
