// How libyasmin interposes on a function of the C library. exports.map lists the names.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace yasmin::runtime::interpose {

/// The function that a wrapper interposes on.
template <class Function>
class Wrapped {
public:
    constexpr explicit Wrapped(const char* name) : name_(name) {}

    Function* get() {
        Function* const known = function_.load(std::memory_order_relaxed);
        return known ? known : look_up();
    }

private:
    [[gnu::noinline]] Function* look_up() {
        return function_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    }

    const char* name_;
    std::atomic<Function*> function_ = nullptr;
};

} // namespace yasmin::runtime::interpose

/// Begins the definition of `name`. Its C++ name is wrap_NAME, so that it cannot clash with what the system's
/// headers declare.
#define YASMIN_REPLACE(Result, name, parameters)                                            \
    extern "C" [[gnu::visibility("default")]] Result wrap_##name parameters __asm__(#name); \
    Result wrap_##name parameters

/// The same, for a function that calls the original as next_NAME.get(). That is looked up as the library
/// loads, because a signal handler could not do it, or at an earlier call from another library.
#define YASMIN_WRAP(Result, name, parameters)                            \
    static constinit Wrapped<Result parameters> next_##name(#name);      \
    [[maybe_unused]] static const auto found_##name = next_##name.get(); \
    YASMIN_REPLACE(Result, name, parameters)

/// Wraps a call by naming what to pass on for each of its parameters.
#define YASMIN_FORWARD(Result, name, parameters, ...) \
    YASMIN_WRAP(Result, name, parameters) { return next_##name.get()(__VA_ARGS__); }

/// Gives a function that was defined by one of the above another name.
#define YASMIN_ALIAS(name, original)         \
    extern "C" [[gnu::visibility("default"), \
                 gnu::alias(#original)]] decltype(wrap_##original) wrap_##name __asm__(#name)

/// Ends the program as the checks of _FORTIFY_SOURCE do.
extern "C" [[noreturn]] void __chk_fail();
