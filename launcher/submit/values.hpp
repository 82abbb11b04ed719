// The values that the options of yasmin submit take. Each function throws an Error that shows the text.
#pragma once

#include <string_view>

#include "plugins/batch.hpp"

namespace yasmin::submit {

/// "512M", "4G", "4gb" or "1T", in megabytes.
long parse_memory(std::string_view text);

/// "FIRST-LAST" or "FIRST-LAST:STEP".
ArrayRange parse_array(std::string_view text);

} // namespace yasmin::submit
