#include "launcher/mpi/loopback.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.hpp"

namespace yasmin::mpi {
namespace {

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

} // namespace

LoopbackListener listen_on_loopback() {
    Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (::bind(socket.get(), generic(address), size) < 0) return {};
    checked(::listen(socket.get(), SOMAXCONN), "cannot listen on the loopback address");
    checked(::getsockname(socket.get(), generic(address), &size), "cannot learn a socket's port");
    return {std::move(socket), ntohs(address.sin_port)};
}

std::optional<uid_t> owner_of_peer(int connection) {
    sockaddr_in ours{}, theirs{};
    socklen_t size = sizeof ours;
    if (::getsockname(connection, generic(ours), &size) < 0) return std::nullopt;
    if (::getpeername(connection, generic(theirs), &size) < 0) return std::nullopt;

    const struct {
        nlmsghdr header;
        inet_diag_req_v2 body;
    } query{{.nlmsg_len = sizeof query, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = AF_INET,
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_sport = theirs.sin_port,
                    .idiag_dport = ours.sin_port,
                    .idiag_src = {theirs.sin_addr.s_addr},
                    .idiag_dst = {ours.sin_addr.s_addr},
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        nlmsghdr header;
        inet_diag_msg body;
    } reply{};
    constexpr std::string_view kWhat = "cannot ask the kernel who owns a connection";
    const Fd kernel(checked(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), kWhat));
    checked(::send(kernel.get(), &query, sizeof query, 0), kWhat);
    checked(::recv(kernel.get(), &reply, sizeof reply, 0), kWhat);

    // A socket that its process has closed shows no inode and user 0, and a listener may match in its place.
    const bool open = reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.body.idiag_inode != 0 &&
                      reply.body.id.idiag_dport == ours.sin_port;
    return open ? std::optional(reply.body.idiag_uid) : std::nullopt;
}

} // namespace yasmin::mpi
