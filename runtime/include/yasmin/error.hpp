// Part of yasmin.hpp: errors, and owners of handles.
#ifndef YASMIN_ERROR_HPP
#define YASMIN_ERROR_HPP

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "../yasmin.h"

namespace yasmin {
inline namespace v0 {

class Error : public std::runtime_error {
public:
    explicit Error(int code)
        : std::runtime_error(std::string("yasmin: ") + sci_strerror(code)), code_(code) {}
    /// An SCI_ERR_*.
    int code() const { return code_; }

private:
    int code_;
};

namespace detail {

inline int checked(int result) { return result < 0 ? throw Error(result) : result; }

template <auto destroy>
struct Together {
    int exceptions = std::uncaught_exceptions();

    template <class Handle>
    void operator()(Handle* handle) const {
        if (std::uncaught_exceptions() <= exceptions) destroy(handle);
    }
};

template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Together<destroy>>;

/// Owns what `create(&handle)` makes.
template <class Owner, class Create>
Owner made(const Create& create) {
    typename Owner::pointer handle = nullptr;
    checked(create(&handle));
    return Owner(handle);
}

} // namespace detail

} // namespace v0
} // namespace yasmin

#endif
