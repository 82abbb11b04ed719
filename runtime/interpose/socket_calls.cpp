// Opening sockets, sending and receiving, and the addresses that go with it.
#include <sys/socket.h>

#include "base/standard_streams.hpp"
#include "base/text.hpp"
#include "runtime/interpose/bounce_buffer.hpp"
#include "runtime/interpose/wrapping.hpp"
#include "runtime/transport/back_ends.hpp"

namespace yasmin::runtime::interpose {
namespace {

bool is_paged_anywhere(const msghdr* message) {
    return segment_index.any_paged() && message &&
           (is_paged(message) || is_paged(message->msg_name) || is_paged(message->msg_control) ||
            any_paged(message->msg_iov, message->msg_iovlen));
}

std::span<const iovec> parts_of(const msghdr& message) { return {message.msg_iov, message.msg_iovlen}; }

bool waits_for_all(int flags) { return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL; }

/// For an address that the kernel fills in.
Bounced<sockaddr> bounced_address(sockaddr* address, const socklen_t* size) {
    return {address, is_paged(address) && size ? *size : 0};
}

/// Its providers are built in, or are libraries such as libtcp-fi.so.
bool is_in_libfabric(const void* code) {
    Dl_info library{};
    return dladdr(code, &library) &&
           (contains(library.dli_fname, "libfabric.so") || contains(library.dli_fname, "-fi.so"));
}

/// libfabric's sockets are the runtime's, and must not take the place of a closed standard stream as the
/// program's own do. Inlined, so that the return address is the wrapper's.
template <class Open>
[[gnu::always_inline]] inline int open_socket(const Open& open) {
    const bool is_runtimes = libfabric_is_loaded && StandardStreamsGuard::is_needed() &&
                             is_in_libfabric(__builtin_return_address(0));
    return is_runtimes ? open_descriptor(open).release() : open();
}

} // namespace

YASMIN_WRAP(int, socket, (int family, int type, int protocol)) {
    return open_socket([&] { return next_socket.get()(family, type, protocol); });
}

YASMIN_WRAP(ssize_t, sendmsg, (int fd, const msghdr* message, int flags)) {
    const auto next = next_sendmsg.get();
    if (!is_paged_anywhere(message)) return next(fd, message, flags);
    const Bounced<const void> name(message->msg_name, message->msg_namelen),
        control(message->msg_control, message->msg_controllen);
    return write_from(parts_of(*message), [&](void* piece, size_t size, size_t done) {
        iovec part{piece, size};
        const msghdr own{const_cast<void*>(static_cast<const void*>(name)),
                         message->msg_namelen,
                         &part,
                         1,
                         const_cast<void*>(static_cast<const void*>(control)),
                         done == 0 ? message->msg_controllen : 0};
        return next(fd, &own, flags & ~MSG_ZEROCOPY); // the piece is about to be reused
    });
}

YASMIN_WRAP(ssize_t, recvmsg, (int fd, msghdr* message, int flags)) {
    const auto next = next_recvmsg.get();
    if (!is_paged_anywhere(message)) return next(fd, message, flags);
    const Bounced<void> name(message->msg_name, message->msg_namelen),
        control(message->msg_control, message->msg_controllen);
    const msghdr given = *message;
    const auto step = [&](void* piece, size_t size, size_t) {
        iovec part{piece, size};
        msghdr own{name, given.msg_namelen, &part, 1, control, given.msg_controllen};
        const ssize_t received = next(fd, &own, flags);
        if (received < 0) return received;
        message->msg_namelen = own.msg_namelen;
        message->msg_controllen = own.msg_controllen;
        message->msg_flags = own.msg_flags;
        return received;
    };
    return read_into(parts_of(given), step,
                     [&] { return waits_for_all(flags) && message->msg_controllen == 0; });
}

YASMIN_WRAP(ssize_t, sendto,
            (int fd, const void* from, size_t size, int flags, const sockaddr* address,
             socklen_t address_size)) {
    if (!is_paged(from) && !is_paged(address))
        return next_sendto.get()(fd, from, size, flags, address, address_size);
    auto part = one_part(from, size);
    const msghdr message{const_cast<sockaddr*>(address), address_size, part.data(), 1};
    return wrap_sendmsg(fd, &message, flags);
}

YASMIN_WRAP(ssize_t, recvfrom,
            (int fd, void* to, size_t size, int flags, sockaddr* address, socklen_t* address_size)) {
    const auto next = next_recvfrom.get();
    if (!is_paged(to) && !is_paged(address) && !is_paged(address_size))
        return next(fd, to, size, flags, address, address_size);
    const auto step = [&](void* piece, size_t length, size_t) {
        return next(fd, piece, length, flags, bounced_address(address, address_size), Bounced(address_size));
    };
    return read_into(one_part(to, size), step, [&] { return waits_for_all(flags); });
}

YASMIN_WRAP(ssize_t, send, (int fd, const void* from, size_t size, int flags)) {
    return is_paged(from) ? wrap_sendto(fd, from, size, flags, nullptr, 0)
                          : next_send.get()(fd, from, size, flags);
}

YASMIN_WRAP(ssize_t, recv, (int fd, void* to, size_t size, int flags)) {
    return is_paged(to) ? wrap_recvfrom(fd, to, size, flags, nullptr, nullptr)
                        : next_recv.get()(fd, to, size, flags);
}

YASMIN_REPLACE(ssize_t, __recv_chk, (int fd, void* to, size_t size, size_t capacity, int flags)) {
    if (size > capacity) __chk_fail();
    return wrap_recv(fd, to, size, flags);
}

YASMIN_REPLACE(ssize_t, __recvfrom_chk,
               (int fd, void* to, size_t size, size_t capacity, int flags, sockaddr* address,
                socklen_t* address_size)) {
    if (size > capacity) __chk_fail();
    return wrap_recvfrom(fd, to, size, flags, address, address_size);
}

#define WRAP_ADDRESS_IN(name)                                                   \
    YASMIN_WRAP(int, name, (int fd, const sockaddr* address, socklen_t size)) { \
        return next_##name.get()(fd, Bounced(address, size), size);             \
    }
WRAP_ADDRESS_IN(bind)
WRAP_ADDRESS_IN(connect)

#define WRAP_ADDRESS_OUT(name)                                                       \
    YASMIN_WRAP(int, name, (int fd, sockaddr* address, socklen_t* size)) {           \
        return next_##name.get()(fd, bounced_address(address, size), Bounced(size)); \
    }
WRAP_ADDRESS_OUT(getpeername)
WRAP_ADDRESS_OUT(getsockname)

YASMIN_WRAP(int, accept, (int fd, sockaddr* address, socklen_t* size)) {
    return open_socket([&] { return next_accept.get()(fd, bounced_address(address, size), Bounced(size)); });
}

YASMIN_WRAP(int, accept4, (int fd, sockaddr* address, socklen_t* size, int flags)) {
    return open_socket(
        [&] { return next_accept4.get()(fd, bounced_address(address, size), Bounced(size), flags); });
}

} // namespace yasmin::runtime::interpose
