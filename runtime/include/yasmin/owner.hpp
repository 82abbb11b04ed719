// Part of yasmin.hpp: owners of handles.
#ifndef YASMIN_OWNER_HPP
#define YASMIN_OWNER_HPP

#include <memory>
#include <type_traits>

#include "error.hpp"

namespace yasmin {
inline namespace v0 {
namespace detail {

template <auto retire>
struct Retire {
    /// After sci_finalize, and in a forked child, there is nothing left to retire.
    template <class Handle>
    void operator()(Handle* handle) const {
        if (sci_world()) retire(handle);
    }
};

template <class Handle, auto retire>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Retire<retire>>;

/// Owns what `create(&handle)` makes.
template <class Owner, class Create>
Owner made(const Create& create) {
    typename Owner::pointer handle = nullptr;
    checked([&] { return create(&handle); });
    return Owner(handle);
}

} // namespace detail
} // namespace v0
} // namespace yasmin

#endif
