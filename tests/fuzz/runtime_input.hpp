#pragma once

#include <string>

#include "runtime/transport/endpoint.hpp"
#include "tests/fuzz/targets.hpp"

namespace yasmin::fuzz {

inline runtime::Bytes bytes_in(std::string_view text) { return std::as_bytes(std::span(text)); }

inline runtime::Message message_from(Input& input) {
    runtime::Message message{.kind = input.byte(), .body = {input.number(), input.number(), input.number()}};
    message.body[1] ^= std::uint64_t{input.byte()} << 48; // where a range of pages has its count
    return message;
}

/// Nothing, a few pages, bytes as they are, or words.
inline std::string payload_from(Input& input, std::size_t page_size) {
    const std::uint8_t choice = input.byte();
    if (choice % 4 == 1) return std::string((choice / 4 % 4 + 1) * page_size, static_cast<char>(choice));
    if (choice % 4 == 2) return std::string(input.piece());
    std::string words;
    for (int left = choice % 4 == 3 ? choice / 4 : 0; left > 0; --left) {
        const std::uint64_t word = input.number();
        words.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    return words;
}

} // namespace yasmin::fuzz
