// Causes of a failed login that read the same whether libssh or ssh met them.
#pragma once

#include <string_view>

namespace yasmin::connect {

inline constexpr std::string_view kUnknownHostKey =
    "its host key is unknown; log in once with ssh to check and record it";
inline constexpr std::string_view kChangedHostKey =
    "its host key has changed; if you expected that, remove the old one from ";
inline constexpr std::string_view kRevokedHostKey = "its host key is revoked";
inline constexpr std::string_view kLoginRefused = "the login was refused: ";
inline constexpr std::string_view kConnectionDropped =
    "it closes connections before the login starts; see its sshd's MaxStartups and PerSourcePenalties";

} // namespace yasmin::connect
