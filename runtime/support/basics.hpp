// Small vocabulary that every layer of the runtime shares.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

namespace yasmin::runtime {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr Time kNever = Time::max();
constexpr std::size_t kCacheLine = 64;

using Bytes = std::span<const std::byte>;

/// Names a segment or a group throughout the job, and is never reused.
using Id = std::uint64_t;

/// A byte of a segment.
struct Place {
    Id segment = 0;
    std::uint64_t offset = 0;

    auto operator<=>(const Place&) const = default;
};

constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
    seed = (seed ^ value) * 0x9e3779b97f4a7c15U;
    return seed ^ (seed >> 29);
}

struct PlaceHash {
    std::size_t operator()(const Place& place) const { return mix(mix(1, place.segment), place.offset); }
};

/// What a host or a thread may do with a page or a lock. Each level includes those before it.
enum class Access : std::uint8_t { none, read, write };

constexpr std::string_view name_of(Access access) {
    return access == Access::write ? "writing" : access == Access::read ? "reading" : "nothing";
}

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return divide_up(value, unit) * unit; }

template <class Plain>
Bytes bytes_of(const Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    return std::as_bytes(std::span(&value, 1));
}

inline Bytes bytes_at(const void* start, std::size_t size) {
    return {static_cast<const std::byte*>(start), size};
}

/// Like memcpy, but an empty source may be null.
inline void copy_bytes(void* to, Bytes from) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

/// For a task that outlives the message that it is about.
inline std::vector<std::byte> copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

/// Takes a value off the front of `bytes`; throws if they are too few.
template <class Plain>
Plain take(Bytes& bytes) {
    if (bytes.size() < sizeof(Plain)) fail("a message is cut short");
    Plain value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes = bytes.subspan(sizeof value);
    return value;
}

template <class Signature>
class FunctionRef;

/// A callable that is borrowed for the length of a call.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
public:
    template <class Callable>
    FunctionRef(const Callable& callable)
        : callable_(&callable), call_([](const void* self, Args... args) -> Result {
              return (*static_cast<const Callable*>(self))(args...);
          }) {}

    Result operator()(Args... args) const { return call_(callable_, args...); }

private:
    const void* callable_;
    Result (*call_)(const void*, Args...);
};

} // namespace yasmin::runtime
