#pragma once

#include <string_view>

#include "launcher/connect/greeting.hpp"

namespace yasmin::doctor {

/// An agent's part in `yasmin doctor`. Answers the encoded Question, and returns when the doctor hangs up.
void examine_host(const connect::ParentStreams& doctor, std::string_view question);

} // namespace yasmin::doctor
