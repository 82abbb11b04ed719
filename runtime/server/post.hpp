#pragma once

#include "runtime/ipc/messages.hpp"

namespace yasmin::runtime {

/// A server's outgoing messages. They leave when its loop next flushes.
class Post {
public:
    Post(Endpoint& endpoint, const AddressTable& address_table, std::uint32_t own_host)
        : endpoint_(endpoint), address_table_(address_table), own_host_(own_host) {}

    std::uint32_t own_host() const { return own_host_; }
    std::uint32_t host_of(Node node) const { return address_table_.nodes[node].host; }
    bool is_rank(Node node) const { return node < address_table_.server_of(0); }
    const std::string& host_name(std::uint32_t host) const { return address_table_.hosts[host].name; }

    /// Returns where to write the payload.
    std::byte* compose(std::uint32_t host, const Message& message) {
        count(host, message.size);
        return endpoint_.compose(address_table_.server_of(host), message);
    }
    void send(std::uint32_t host, const Message& message, Bytes payload = {}) {
        count(host, payload.size());
        endpoint_.send(address_table_.server_of(host), message, payload);
    }

    /// Answers a rank's request, and returns where to write `size` bytes for `offset` of its buffer.
    std::byte* answer(Node rank, std::uint64_t token, std::uint64_t result, std::size_t offset = 0,
                      std::size_t size = 0) {
        count(host_of(rank), size);
        return endpoint_.compose(rank, {.kind = kAnswer,
                                        .size = static_cast<std::uint32_t>(size),
                                        .place = {result, offset},
                                        .token = token});
    }

    /// Sends now if much is queued, so that the other side can start on it.
    void flush_if_full() {
        if (endpoint_.unflushed() >= kMaxPayload / 2) endpoint_.flush();
    }

    /// So far, to other hosts.
    std::uint64_t messages_sent() const { return messages_sent_; }
    std::uint64_t bytes_sent() const { return bytes_sent_; }

private:
    void count(std::uint32_t host, std::size_t payload) {
        if (host == own_host_) return;
        ++messages_sent_;
        bytes_sent_ += sizeof(Message) + payload;
    }

    Endpoint& endpoint_;
    const AddressTable& address_table_;
    const std::uint32_t own_host_;
    std::uint64_t messages_sent_ = 0, bytes_sent_ = 0;
};

} // namespace yasmin::runtime
