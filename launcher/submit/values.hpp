// The values that the options of yasmin submit take. Each function throws an Error that shows the text.
#pragma once

#include <string_view>

#include "plugins/batch.hpp"

namespace yasmin::submit {

/// "512M", "4G", "4gb" or "1T", in megabytes.
long parse_memory(std::string_view text);

/// "FIRST-LAST" or "FIRST-LAST:STEP", and perhaps "%N".
ArrayRange parse_array(std::string_view text);

/// "[B:]SIGNAL[@TIME]", such as "USR1@5m", "SIGTERM" or "10@120".
TimeWarning parse_warning(std::string_view text);

} // namespace yasmin::submit
