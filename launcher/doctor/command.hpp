#pragma once

namespace yasmin::doctor {

/// `yasmin doctor`. The status is 1 if something would stop a job.
int run_command(int argc, const char* const* argv);

} // namespace yasmin::doctor
