// Plain values, strings and vectors, packed for another process of the same build.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

template <class Value>
concept Sequence = requires(Value value) {
    value.resize(0);
};

template <class Value>
void pack_one(std::string& out, const Value& value) {
    if constexpr (Sequence<Value>) {
        pack_one(out, static_cast<std::uint32_t>(value.size()));
        for (const auto& element : value) pack_one(out, element);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
        out.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
        std::apply([&](const auto&... field) { (pack_one(out, field), ...); }, Value::fields(value));
    }
}

template <class Value>
void unpack_one(Bytes& in, Value& value) {
    if constexpr (Sequence<Value>) {
        const auto count = take<std::uint32_t>(in);
        if (count > in.size()) fail("a message is cut short");
        value.resize(count);
        for (auto& element : value) unpack_one(in, element);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
        value = take<Value>(in);
    } else {
        std::apply([&](auto&... field) { (unpack_one(in, field), ...); }, Value::fields(value));
    }
}

/// A struct that is not plain names its members with `static auto fields(auto& self)`, returning a tie.
template <class Value>
std::string pack(const Value& value) {
    std::string out;
    pack_one(out, value);
    return out;
}

template <class Value>
Value unpack(std::string_view packed) {
    Bytes in = std::as_bytes(std::span(packed));
    Value value;
    unpack_one(in, value);
    return value;
}

} // namespace yasmin::runtime
