// Values as bytes, the same on every architecture. A struct takes part by listing its members:
//
//     struct Exit {
//         int rank, status;
//         void fields(auto& visit) { visit(rank, status); }
//     };
//
// Members may be integers, enums, doubles, durations, strings, pairs, optionals, variants, arrays,
// vectors, maps and such structs. A decoded string_view points into the input.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/error.hpp"

namespace yasmin::wire {

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

/// Appends to a string.
class Writer {
public:
    explicit Writer(std::string& out) : out_(out) {}

    template <class... Values>
    void operator()(const Values&... values) {
        (put(values), ...);
    }

private:
    template <Scalar T>
    void put(const T& value) {
        const auto bits = static_cast<std::uint64_t>(value);
        std::uint64_t rest = bits << 1 ^ -(bits >> 63); // zigzag: small negative numbers stay short
        for (; rest >= 0x80; rest >>= 7) out_ += static_cast<char>(rest | 0x80);
        out_ += static_cast<char>(rest);
    }
    void put(const double& value) { put(std::bit_cast<std::uint64_t>(value)); }
    void put(const std::string_view& text) {
        put(text.size());
        out_ += text;
    }
    void put(const std::string& text) { put(std::string_view(text)); }
    template <class Rep, class Period>
    void put(const std::chrono::duration<Rep, Period>& time) {
        put(time.count());
    }
    template <class A, class B>
    void put(const std::pair<A, B>& pair) {
        (*this)(pair.first, pair.second);
    }
    template <class T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) put(*value);
    }
    template <class... Ts>
    void put(const std::variant<Ts...>& choice) {
        put(choice.index());
        std::visit([this](const auto& value) { this->put(value); }, choice);
    }
    template <class T, std::size_t N>
    void put(const std::array<T, N>& items) {
        for (const T& item : items) put(item);
    }
    template <class T>
    void put(const std::vector<T>& items) {
        put_each(items);
    }
    template <class K, class V, class Less>
    void put(const std::map<K, V, Less>& items) {
        put_each(items);
    }
    template <class T>
    void put(const T& record) {
        if constexpr (std::is_empty_v<T>) {
            out_ += '\0'; // every value takes a byte, which bounds the counts that a reader believes
        } else {
            const_cast<T&>(record).fields(*this);
        }
    }
    void put_each(const auto& items) {
        put(items.size());
        for (const auto& item : items) put(item);
    }

    std::string& out_;
};

/// Throws an Error on input that is cut short or malformed.
class Reader {
public:
    explicit Reader(std::string_view in) : in_(in) {}

    template <class... Values>
    void operator()(Values&... values) {
        (get(values), ...);
    }
    std::string_view rest() const { return in_; }

    static void require(bool condition) {
        if (!condition) fail("received a malformed message");
    }

private:
    template <class T>
    T next() {
        T value{};
        get(value);
        return value;
    }
    std::size_t count() {
        const auto claimed = next<std::size_t>();
        require(claimed <= in_.size());
        return claimed;
    }

    template <Scalar T>
    void get(T& value) {
        std::uint64_t bits = 0;
        for (int shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
            require(!in_.empty() && shift < 64);
            byte = static_cast<unsigned char>(in_.front());
            in_.remove_prefix(1);
            bits |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
        }
        value = static_cast<T>(bits >> 1 ^ -(bits & 1));
    }
    void get(double& value) { value = std::bit_cast<double>(next<std::uint64_t>()); }
    void get(std::string_view& text) {
        const std::size_t size = count();
        text = in_.substr(0, size);
        in_.remove_prefix(size);
    }
    void get(std::string& text) { text = next<std::string_view>(); }
    template <class Rep, class Period>
    void get(std::chrono::duration<Rep, Period>& time) {
        time = std::chrono::duration<Rep, Period>(next<Rep>());
    }
    template <class A, class B>
    void get(std::pair<A, B>& pair) {
        (*this)(pair.first, pair.second);
    }
    template <class T>
    void get(std::optional<T>& value) {
        value.reset();
        if (next<bool>()) value = next<T>();
    }
    template <class... Ts>
    void get(std::variant<Ts...>& choice) {
        const auto index = next<std::size_t>();
        require(index < sizeof...(Ts));
        std::size_t place = 0;
        const auto get_if_chosen = [&]<class T>(std::type_identity<T>) {
            if (place++ == index) get(choice.template emplace<T>());
        };
        (get_if_chosen(std::type_identity<Ts>()), ...);
    }

    template <class T, std::size_t N>
    void get(std::array<T, N>& items) {
        for (T& item : items) get(item);
    }
    template <class T>
    void get(std::vector<T>& items) {
        items.clear();
        for (std::size_t left = count(); left > 0; --left) items.push_back(next<T>());
    }
    template <class K, class V, class Less>
    void get(std::map<K, V, Less>& items) {
        items.clear();
        for (std::size_t left = count(); left > 0; --left) items.insert(next<std::pair<K, V>>());
    }
    template <class T>
    void get(T& record) {
        if constexpr (std::is_empty_v<T>) {
            next<int>();
        } else {
            record.fields(*this);
        }
    }

    std::string_view in_;
};

template <class T>
std::string encode(const T& value) {
    std::string bytes;
    Writer{bytes}(value);
    return bytes;
}

/// `bytes` must hold exactly one T.
template <class T>
T decode(std::string_view bytes) {
    T value{};
    Reader reader(bytes);
    reader(value);
    Reader::require(reader.rest().empty());
    return value;
}

} // namespace yasmin::wire
