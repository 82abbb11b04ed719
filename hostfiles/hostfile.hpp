// The ways to write down hosts. Each function throws an Error that names the place and the cause.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "hostfiles/host_list.hpp"

namespace yasmin {

/// The named groups of a YAML hostfile.
using HostGroups = std::map<std::string, HostList, std::less<>>;

/// A hostfile in any dialect, or YAML. The path "-" is standard input.
HostList read_hostfile(const std::string& path, HostGroups* groups = nullptr);

/// The same for text in memory; `origin` stands for the file's name in messages.
HostList parse_hostfile(std::string_view text, std::string_view origin, HostGroups* groups = nullptr);

/// A list such as "node[1-4]:2,alice@node9,[::1]:2,@gpu,^node3".
HostList parse_host_list(std::string_view list, const HostGroups& groups = {});

} // namespace yasmin
