// Part of yasmin.hpp: errors.
#ifndef YASMIN_ERROR_HPP
#define YASMIN_ERROR_HPP

#include <exception>
#include <stdexcept>
#include <string>

#include "../yasmin.h"

/// Not for programs: while it is set, this thread's calls return their errors.
extern "C" __thread bool sci_returning_errors
    __attribute__((visibility("default"), tls_model("initial-exec")));

namespace yasmin {
inline namespace v0 {

/// If nobody catches it, the job ends with its message, once for all ranks.
class Error : public std::runtime_error {
public:
    explicit Error(int code) : Error(code, sci_strerror(code)) {}
    Error(int code, const std::string& message) : std::runtime_error(kPrefix + message), code_(code) {}
    /// An SCI_ERR_*.
    int code() const { return code_; }
    /// what(), without the library's name.
    const char* message() const { return what() + sizeof kPrefix - 1; }

private:
    static constexpr char kPrefix[] = "yasmin: ";
    int code_;
};

namespace detail {

inline void on_terminate();
/// Set as the program starts, so that a handler of its own replaces this one.
inline const std::terminate_handler next_terminate_handler = std::set_terminate(on_terminate);

inline void on_terminate() {
    try {
        if (std::current_exception()) throw;
    } catch (const Error& error) {
        sci_abort_with(error.message());
    } catch (...) {
    }
    next_terminate_handler();
}

/// Makes a call of yasmin.h so that it returns misuse as it does other errors.
template <class Call>
[[gnu::always_inline]] inline auto returning(const Call& call) {
    struct Scope {
        Scope() { sci_returning_errors = true; }
        ~Scope() { sci_returning_errors = false; }
    } const scope;
    return call();
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_last_error(int code) {
    throw Error(code, sci_last_error());
}

/// Takes what `returning` gave.
inline int checked(int result) {
    if (result < 0) throw_last_error(result);
    return result;
}

/// Makes a call of yasmin.h, and throws if that fails.
template <class Call>
[[gnu::always_inline]] inline int checked(const Call& call) {
    return checked(returning(call));
}

} // namespace detail

} // namespace v0
} // namespace yasmin

#endif
