// Part of yasmin.hpp: how a Map's keys and values travel.
#ifndef YASMIN_CODEC_HPP
#define YASMIN_CODEC_HPP

#include <string>
#include <vector>

#include "post.hpp"

namespace yasmin {
inline namespace v0 {
namespace detail {

/// `write` and `read` advance the position that they are given, which need not be aligned.
template <class T>
struct Codec {
    static_assert(
        std::is_trivially_copyable_v<T>,
        "what travels between ranks must be trivially copyable, or a std::string or std::vector of such");
    static constexpr bool kHasFixedSize = true;

    static constexpr std::size_t size_of(const T&) { return kPostedSize<T>; }
    static void write(char*& to, const T& value) {
        std::memcpy(to, &value, kPostedSize<T>);
        to += kPostedSize<T>;
    }
    static T read(const char*& from) {
        Received<T> value(from);
        from += kPostedSize<T>;
        return *value;
    }
};

template <class Sequence>
struct SequenceCodec {
    using Item = typename Sequence::value_type;
    static constexpr bool kHasFixedSize = false;
    static constexpr bool kIsArray = std::is_arithmetic_v<Item> && !std::is_same_v<Item, bool>;

    static std::size_t size_of(const Sequence& items) {
        std::size_t size = sizeof(std::size_t);
        for (const Item& item : items) size += Codec<Item>::size_of(item);
        return size;
    }
    static void write(char*& to, const Sequence& items) {
        Codec<std::size_t>::write(to, items.size());
        if constexpr (kIsArray) {
            if (!items.empty()) std::memcpy(to, items.data(), items.size() * sizeof(Item));
            to += items.size() * sizeof(Item);
        } else {
            for (const Item& item : items) Codec<Item>::write(to, item);
        }
    }
    static Sequence read(const char*& from) {
        const std::size_t count = Codec<std::size_t>::read(from);
        Sequence items;
        if constexpr (kIsArray) {
            items.resize(count);
            if (count > 0) std::memcpy(items.data(), from, count * sizeof(Item));
            from += count * sizeof(Item);
        } else {
            items.reserve(count);
            while (items.size() < count) items.push_back(Codec<Item>::read(from));
        }
        return items;
    }
};

template <class Char, class Traits, class Allocator>
struct Codec<std::basic_string<Char, Traits, Allocator>>
    : SequenceCodec<std::basic_string<Char, Traits, Allocator>> {};
template <class Item, class Allocator>
struct Codec<std::vector<Item, Allocator>> : SequenceCodec<std::vector<Item, Allocator>> {};

/// Posts `function` with the values, one after the other, as its argument.
template <class... Values>
void post_encoded(int rank, sci_post_fn function, const Values&... values) {
    const std::size_t size = (Codec<Values>::size_of(values) + ...);
    const auto post_from = [&](char* bytes) {
        char* end = bytes;
        (Codec<Values>::write(end, values), ...);
        checked([&] { return sci_post(rank, function, bytes, size); });
    };
    constexpr std::size_t kOnStack =
        (Codec<Values>::kHasFixedSize && ...) ? (kPostedSize<Values> + ...) : 512;
    if (size > kOnStack) return post_from(std::vector<char>(size).data());
    alignas(8) char bytes[kOnStack];
    post_from(bytes);
}

} // namespace detail
} // namespace v0
} // namespace yasmin

#endif
