#pragma once

#include "runtime/dsm/platform.hpp"
#include "runtime/support/log.hpp"

namespace yasmin::runtime {

/// Who is who, for one host's engine.
struct Topology {
    Host self = 0;
    std::uint32_t hosts = 0;
    std::vector<Host> host_of_rank;

    bool is_rank(Node node) const { return node < host_of_rank.size(); }
    Node server_of(Host host) const { return host_of_rank.size() + host; }
    Host host_of(Node node) const { return is_rank(node) ? host_of_rank[node] : node - host_of_rank.size(); }
    std::string name_of(Node node) const {
        return is_rank(node) ? fmt::format("rank {}", node) : fmt::format("host {}", host_of(node));
    }
};

/// Addresses, counts and logs the engine's outgoing messages.
class Outbox {
public:
    Outbox(Platform& platform, const Topology& topology) : platform_(platform), topology_(topology) {}

    const Topology& topology() const { return topology_; }
    Host self() const { return topology_.self; }

    /// To a server. Returns where to write the payload, as Platform::compose does.
    std::byte* compose(Host to, const Message& message) { return queue(topology_.server_of(to), message); }
    /// To a server. It may leave at once, with all that was composed before it.
    void send(Host to, Message message, Bytes payload = {}) {
        message.size = payload.size();
        copy_bytes(compose(to, message), payload);
        platform_.send_queued();
    }
    /// Returns where to write `size` bytes of payload.
    std::byte* reply(Node rank, const msg::Reply& reply, std::size_t size = 0) {
        return queue(rank, message_of(reply, size));
    }

    /// So far, to other hosts.
    std::uint64_t messages_sent() const { return messages_sent_; }
    std::uint64_t bytes_sent() const { return bytes_sent_; }

private:
    std::byte* queue(Node to, const Message& message) {
        YASMIN_LOG(trace, "host {} to {}: {}", self(), topology_.name_of(to), msg::describe(message));
        if (topology_.host_of(to) != self()) {
            ++messages_sent_;
            bytes_sent_ += sizeof message + message.size;
        }
        return platform_.compose(to, message);
    }

    Platform& platform_;
    const Topology& topology_;
    std::uint64_t messages_sent_ = 0, bytes_sent_ = 0;
};

} // namespace yasmin::runtime
