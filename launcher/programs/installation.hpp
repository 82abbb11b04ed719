// Where the launcher's own programs lie, in an installed tree, a build tree and a copy that was sent to a
// host.
#pragma once

#include <string>
#include <string_view>

namespace yasmin {

constexpr std::string_view kCrashHook = "libexec/yasmin/crash-hook.so";
constexpr std::string_view kPmixServer = "libexec/yasmin/pmix-server";

/// This program or, for the yasmin tool, the yrun beside it.
std::string own_yrun();

/// The absolute path of a file of this installation, such as kCrashHook. It may be missing.
std::string installed(std::string_view file);

} // namespace yasmin
