#pragma once

#include <string_view>

#include "launcher/connect/greeting.hpp"

namespace yasmin::doctor {

/// An agent's part in `yasmin doctor`. Answers the encoded CheckRequest, and returns when the doctor hangs
/// up.
void check_this_host(const connect::ParentStreams& doctor, std::string_view request);

} // namespace yasmin::doctor
