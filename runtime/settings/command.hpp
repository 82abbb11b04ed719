#pragma once

namespace yasmin::runtime {

/// `yasmin settings [--markdown]`.
int settings_command(int argc, const char* const* argv);

} // namespace yasmin::runtime
