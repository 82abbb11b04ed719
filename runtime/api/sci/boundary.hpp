// Where C calls meet the runtime: handles become objects, and exceptions become results.
#pragma once

#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {

/// Runs `body(runtime)`, and returns 0 or the code of its ApiError. Any other failure ends the job.
template <class Body>
int guarded(const Body& body) {
    try {
        body(Runtime::get());
        return SCI_OK;
    } catch (const ApiError& refused) {
        return refused.code;
    } catch (const std::exception& error) {
        die(error.what());
    }
}

/// For a call that cannot report an ApiError, which then ends the job too.
template <class Body>
void check_or_die(const char* call, const Body& body) noexcept {
    if (const int code = guarded(body)) die(fmt::format("{}: {}", call, sci_strerror(code)));
}

inline void require(bool valid_arguments) {
    if (!valid_arguments) throw ApiError{SCI_ERR_ARGUMENT};
}

/// In a collective call: a member with bad arguments still takes part, so that nobody is left waiting.
/// Unless all have bad arguments, all report that their calls differ.
inline void require_together(Group& group, bool valid_arguments) {
    if (!valid_arguments) group.agree(Signature::exactly(Signature::Call::invalid), SCI_ERR_ARGUMENT);
}

template <class Object, class Handle>
Object& object_of(Handle* handle) {
    require(handle != nullptr);
    return *reinterpret_cast<Object*>(handle);
}

inline Group& group_of(sci_group_p handle) { return object_of<Group>(handle); }
inline sci_group_p handle_of(Group* group) { return reinterpret_cast<sci_group_p>(group); }

} // namespace yasmin::runtime
