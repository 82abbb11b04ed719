// Sockets between processes of one host, and descriptors passed over them. All are closed on exec.
#pragma once

#include <sys/socket.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fd.hpp"

namespace yasmin {

std::pair<Fd, Fd> make_socket_pair(int type = SOCK_STREAM);

bool is_socket(int fd);

/// Gives a socket a name in the abstract namespace. Throws if the name is taken.
void bind_local(const Fd& socket, std::string_view name);

/// Empty unless `fd` is a socket with such a name.
std::string local_name_of(int fd);

/// Listens on a name in the abstract namespace, which leaves no file behind and which any user
/// can reach: check `peer_of` on both ends. Throws if the name is taken.
Fd listen_local(std::string_view name, int type = SOCK_STREAM);

/// Empty if nobody listens on the name.
Fd connect_local(std::string_view name, int type = SOCK_STREAM);

/// Empty unless this user listens on the name. Never waits, since another user who has taken the name may
/// never accept.
Fd connect_to_own(std::string_view name);

/// Empty if nobody has connected, or another user has.
Fd accept_owner(const Fd& listener);

/// The process and user at the other end, as the kernel knows them.
ucred peer_of(int socket);

/// Sends `bytes`, which must not be empty, with copies of `fds`. False if the peer is gone.
bool send_with_fds(int socket, std::string_view bytes, std::span<const int> fds);

/// Receives once, appends the descriptors that came along, and returns what recv would.
ssize_t receive_with_fds(int socket, void* to, std::size_t size, std::vector<Fd>& fds);

} // namespace yasmin
