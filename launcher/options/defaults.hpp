#pragma once

#include "launcher/options/foreign_options.hpp"

namespace yasmin {

/// Applies the site's yrun.yaml, the user's, and then the variables that stand for options.
void apply_defaults(OwnOptions& own, Personality personality);

} // namespace yasmin
