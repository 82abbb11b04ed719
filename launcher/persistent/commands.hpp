// The subcommands of `yasmin` for booted hosts.
#pragma once

namespace yasmin::persistent {

int boot_command(int argc, const char* const* argv);
int status_command(int argc, const char* const* argv);
int halt_command(int argc, const char* const* argv);

} // namespace yasmin::persistent
