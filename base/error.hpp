#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace yasmin {

/// A failure whose text is fit to show a user: what failed, where, and what to do.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws "WHAT: <the text of errno>".
[[noreturn]] void fail_errno(std::string_view what);

/// Passes on a system call's result, or throws if it is negative.
template <class Result>
Result checked(Result result, std::string_view what) {
    if (result < 0) fail_errno(what);
    return result;
}

} // namespace yasmin
