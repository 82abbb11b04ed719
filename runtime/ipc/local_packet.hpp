#pragma once

#include "base/unix_socket.hpp"
#include "runtime/dsm/wire.hpp"

namespace yasmin::runtime {

/// A Message with a short payload, on the socket between a rank and its own server.
struct LocalPacket {
    /// Does nothing if the other end has gone.
    static void send(const Fd& socket, Message message, Bytes payload, std::span<const int> files) {
        LocalPacket packet;
        message.size = payload.size();
        packet.message = message;
        copy_bytes(packet.room.data(), payload);
        send_with_fds(socket.get(), {reinterpret_cast<const char*>(&packet), sizeof message + payload.size()},
                      files);
    }

    /// False if the other end has gone.
    bool receive(const Fd& socket, std::vector<Fd>& files) {
        const ssize_t size = receive_with_fds(socket.get(), this, sizeof *this, files);
        return size == static_cast<ssize_t>(sizeof message + message.size);
    }

    Bytes payload() const { return Bytes(room).first(message.size); }

    Message message;
    std::array<std::byte, std::max(sizeof(AbortReason), msg::LocksUsed::kMost * sizeof(Place))> room;
};

} // namespace yasmin::runtime
