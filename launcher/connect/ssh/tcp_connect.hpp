#pragma once

#include "base/fd.hpp"
#include "launcher/connect/cancellation.hpp"
#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {

/// A non-blocking TCP connection to the first of the host's addresses that answers. A failure that
/// came quickly is NeedsSystemSsh, since the `ssh` in the user's PATH may know another way.
Fd tcp_connect(const Login& login, const Cancellation& cancellation);

} // namespace yasmin::connect
