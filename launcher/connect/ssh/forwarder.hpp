#pragma once

#include "launcher/connect/ssh/session.hpp"

namespace yasmin::connect {

/// Gives the session a thread that copies between its channel and the connection's stream. Each direction
/// is bounded and stalls alone, and the encryption stays off the event loop.
Connection forward_channel(SshSession session);

} // namespace yasmin::connect
