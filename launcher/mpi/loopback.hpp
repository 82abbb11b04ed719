// TCP within one host, which is all that PMIx clients, and PMI clients with no socket, can speak.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/fd.hpp"

namespace yasmin::mpi {

struct LoopbackListener {
    Fd socket;
    int port = 0;
};

/// Listens on a free port of 127.0.0.1. The socket is empty where that address does not exist.
LoopbackListener listen_on_loopback();

/// The user whose process holds the other end of an accepted connection, as the kernel knows it.
/// Nothing if that end is closed. Throws if the kernel will not tell.
std::optional<uid_t> owner_of_peer(int connection);

} // namespace yasmin::mpi
