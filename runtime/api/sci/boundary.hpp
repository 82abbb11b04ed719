// Where C calls meet the runtime: handles become objects, and exceptions become results or end the job.
#pragma once

#include "runtime/rank/failures.hpp"
#include "runtime/rank/handles.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {

/// Ends the job for misuse, unless the caller wants errors returned. Else keeps the message for
/// sci_last_error, and returns the code.
[[gnu::cold]] int report(const ApiError& error);
/// Keeps the message and returns the code, whatever it is.
[[gnu::cold]] int keep(const ApiError& error);

/// In a handler: explains the exception, and reports it.
[[gnu::cold]] int report_exception(const char* call);
[[gnu::cold]] int report_exception(const char* call, Arguments arguments);

/// Runs `body(runtime)` for the program's `call`. Returns 0, or reports its failure. A collective call also
/// passes a function that gives its `arguments`, which runs only after a failure.
template <class Body, class... Describe>
int guarded(const char* call, const Body& body, const Describe&... describe) {
    try {
        body(Runtime::get());
        return SCI_OK;
    } catch (const std::exception&) {
        return report_exception(call, describe()...);
    }
}

/// For a call that cannot return an error, so that any failure ends the job.
template <class Body>
void check_or_die(const char* call, const Body& body) noexcept {
    try {
        body(Runtime::get());
    } catch (const std::exception&) {
        abort_for_exception(call);
    }
}

template <class... Args>
[[gnu::always_inline]] inline void require(bool valid, fmt::format_string<Args&...> complaint, Args... args) {
    if (!valid) misuse(SCI_ERR_ARGUMENT, complaint, args...);
}

[[noreturn, gnu::cold]] void refuse_together(Group& group, const std::string& complaint);

/// `require` in a collective call. Unless it ends the job, a member with bad arguments still takes part, so
/// that nobody is left waiting. Unless all have bad arguments, all report that their calls differ.
template <class... Args>
[[gnu::always_inline]] inline void require_together(Group& group, bool valid,
                                                    fmt::format_string<Args&...> complaint, Args... args) {
    if (valid) return;
    [](Group & in, fmt::format_string<Args&...> text, Args... values)
        __attribute__((noreturn, cold, noinline)) {
        refuse_together(in, fmt::format(text, values...));
    }
    (group, complaint, args...);
}

/// Reports a handle that is not open. For a call that cannot fail otherwise, and so needs no stack frame.
template <class Handle>
[[gnu::cold, gnu::noinline]] int refuse_handle(const char* call, Handle handle) {
    return guarded(call, [&](Runtime&) { object_of(handle); });
}

inline Group& group_of(sci_group_p handle) { return object_of(handle); }

[[gnu::always_inline]] inline void require_member(const Group& group, int rank) {
    require(rank >= 0 && rank < group.size(), "the rank is {}; it must be one of the group's, from 0 to {}",
            rank, group.size() - 1);
}

/// For a kind of memory in `arguments`.
std::string name_of_kind(int kind);

/// The arguments of a call on a segment or a counter. Its address is the same in all members.
template <class Handle>
Arguments name_segment(const char* name, Handle handle) {
    return is_open(handle) ? arguments(name, static_cast<const void*>(object_of(handle).base()))
                           : Arguments();
}

} // namespace yasmin::runtime
