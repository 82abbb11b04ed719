// Keeps our descriptors off the numbers 0 to 2. A program may close a standard stream at any time and go on
// using it, which must fail with EBADF and not reach one of ours. It may also count on its own next
// descriptor to get that number, so the number cannot be occupied for good.
#pragma once

#include "base/fd.hpp"

namespace yasmin {

/// While any of these lives, each standard stream that was closed has a placeholder, on which reads and
/// writes fail with EBADF. So nothing that is opened meanwhile, by a library too, takes its number. Keeps
/// errno, and may be used in a signal handler. Costs one system call if all three are open.
class StandardStreamsGuard {
public:
    StandardStreamsGuard();
    StandardStreamsGuard(const StandardStreamsGuard&) = delete;
    ~StandardStreamsGuard();

    /// Whether any of them is closed or has a placeholder.
    static bool is_needed();

private:
    const bool active_ = is_needed();
};

/// Moves a descriptor that has a standard stream's number, as it can if another thread has just closed that
/// one. Empty, with errno set, if there is no other number.
Fd above_standard_streams(Fd fd);

/// Owns what `open()` returns, which is a descriptor or -1. Keeps its errno.
template <class Open>
Fd open_descriptor(const Open& open) {
    const StandardStreamsGuard guard;
    return above_standard_streams(Fd(open()));
}

/// Moves a standard stream to a number of its own, and leaves /dev/null in its place.
Fd take_standard_stream(int stream);

} // namespace yasmin
