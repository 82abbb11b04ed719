// Part of yasmin.hpp: posted calls.
#ifndef YASMIN_POST_HPP
#define YASMIN_POST_HPP

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>

#include "error.hpp"

namespace yasmin {
inline namespace v0 {

namespace detail {

/// A copy of an object that has travelled as bytes. Its type needs no default constructor.
template <class T>
class Received {
public:
    explicit Received(const void* bytes) {
        if constexpr (!std::is_empty_v<T>) std::memcpy(bytes_, bytes, sizeof bytes_);
    }
    T& operator*() { return *std::launder(reinterpret_cast<T*>(bytes_)); }

private:
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    alignas(T) unsigned char bytes_[sizeof(T)]{};
};

template <class T>
// NOLINTNEXTLINE(bugprone-sizeof-expression)
constexpr std::size_t kPostedSize = std::is_empty_v<T> ? 0 : sizeof(T);

template <class Function>
constexpr void require_postable() {
    static_assert(std::is_class_v<Function>,
                  "post a lambda that calls the function, since its address differs between ranks");
    static_assert(std::is_trivially_copyable_v<Function>,
                  "a posted lambda is copied as bytes, so capture only trivially copyable values");
}

template <class Function>
void run_posted(const void* argument, std::size_t) {
    (*Received<Function>(argument))();
}

} // namespace detail

/// Runs a copy of `function` in that rank of the world, as sci_post does. Capture by value: a reference or a
/// pointer means something there only if it leads to shared memory.
template <class Function>
void post(int rank, const Function& function) {
    detail::require_postable<Function>();
    detail::checked([&] {
        return sci_post(rank, detail::run_posted<Function>, &function, detail::kPostedSize<Function>);
    });
}

} // namespace v0
} // namespace yasmin

#endif
