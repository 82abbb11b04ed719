#pragma once

namespace yasmin::debug {

/// `yasmin stacks [JOB]`
int stacks_command(int argc, const char* const* argv);

} // namespace yasmin::debug
