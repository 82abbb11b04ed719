#pragma once

#include <array>
#include <bit>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// A process of the job: the ranks by their number, and after them each host's server.
using Node = std::uint32_t;

/// Heads `size` bytes of payload. The body is a struct that depends on the kind.
struct Message {
    std::uint8_t kind = 0;
    std::array<std::uint8_t, 3> padding{};
    std::uint32_t size = 0;
    std::array<std::uint64_t, 3> body{};
};

/// Kinds from this one on belong to the transport itself.
constexpr std::uint8_t kFirstTransportKind = 240;
constexpr std::size_t kMaxPayload = 256 << 10;

/// A struct with a `kKind`, and with no bytes that are not its members'.
template <class Body>
concept MessageBody = std::is_convertible_v<decltype(Body::kKind), std::uint8_t> &&
                          sizeof(Body) <= sizeof(Message::body) &&
                      (std::is_empty_v<Body> || std::has_unique_object_representations_v<Body>);

/// A Message as four words, which unlike the struct can stay in registers.
template <MessageBody Body>
[[gnu::always_inline]] inline std::array<std::uint64_t, 4> words_of(const Body& body, std::uint32_t size) {
    static_assert(offsetof(Message, kind) == 0 && offsetof(Message, size) == 4 && sizeof(Message) == 32);
    constexpr bool kLittleEndian = std::endian::native == std::endian::little;
    const std::uint64_t kind = std::uint8_t{Body::kKind}, length = size;
    std::array<std::uint64_t, 4> words{kLittleEndian ? kind | length << 32 : kind << 56 | length};
    if constexpr (!std::is_empty_v<Body>) std::memcpy(&words[1], &body, sizeof body);
    return words;
}

template <MessageBody Body>
Message message_of(const Body& body, std::uint32_t size = 0) {
    return std::bit_cast<Message>(words_of(body, size));
}

/// The message must be of the body's kind.
template <MessageBody Body>
Body body_of(const Message& message) {
    Bytes bytes = bytes_of(message.body);
    return take<Body>(bytes);
}

} // namespace yasmin::runtime
