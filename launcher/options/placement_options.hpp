// The small languages of --map-by, --bind-to and --rank-by. Each function throws an Error for a word
// that it cannot honour.
#pragma once

#include <string_view>

#include "launcher/options/options.hpp"

namespace yasmin {

/// "slot", "node", "seq", a level, "ppr:N:LEVEL" or "rankfile:file=FILE", then modifiers such as ":PE=4".
void read_mapping(std::string_view text, Options& options);

/// A level or "none", then modifiers such as ":overload-allowed".
void read_binding(std::string_view text, Options& options);

void read_numbering(std::string_view text, Options& options);

/// Throws for a name that is not a level's.
Level parse_level(std::string_view name);

} // namespace yasmin
