#pragma once

#include <pthread.h>

namespace yasmin::runtime {

/// While one lives, pthread_cancel does not act on its thread. The runtime's calls are no cancellation
/// points, but many of the C library's calls that it makes are.
class NoCancellation {
public:
    NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
    NoCancellation(const NoCancellation&) = delete;
    ~NoCancellation() { pthread_setcancelstate(before_, nullptr); }

private:
    int before_ = PTHREAD_CANCEL_ENABLE;
};

/// Runs a function when its scope ends, also if that is by pthread_cancel.
template <class Function>
struct AtExit {
    Function function;
    ~AtExit() { function(); }
};
template <class Function>
AtExit(Function) -> AtExit<Function>;

} // namespace yasmin::runtime
