#pragma once

#include "launcher/connect/ssh/session.hpp"

namespace yasmin::connect {

/// Gives the session a thread that copies between its channel and the link's stream. Each direction
/// is bounded and stalls alone, and the encryption stays off the event loop.
Link relay(Session session);

} // namespace yasmin::connect
