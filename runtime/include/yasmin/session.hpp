// Part of yasmin.hpp: a rank's part in the job.
#ifndef YASMIN_SESSION_HPP
#define YASMIN_SESSION_HPP

#include "error.hpp"

namespace yasmin {
inline namespace v0 {

/// Starts the runtime, with the heap that Allocator draws on. Both last until the rank exits, so that static
/// containers still work, and so that a rank that returns a failure from main waits for nobody.
class Session {
public:
    Session() {
        detail::checked([] { return sci_init(nullptr, nullptr); });
        detail::checked([] { return sci_heap_create(0); });
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
        if (sci_world()) sci_finalize_at_exit();
    }
};

} // namespace v0
} // namespace yasmin

#endif
