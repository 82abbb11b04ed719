// The managers that are built in, and what their folders share.
#pragma once

#include "base/text.hpp"
#include "hostfiles/hostfile.hpp"
#include "hostfiles/text_file.hpp"
#include "plugins/manager.hpp"

namespace yasmin {

extern const Manager kSlurm, kCcs, kPbs, kLsf, kGridEngine;

inline bool is_set(const std::string& name) { return !variable(name).empty(); }

/// The hostfile whose path is in that variable.
inline HostList hostfile_in(const std::string& name) {
    return with_origin(name, [&] { return read_hostfile(std::string(variable(name))); });
}

/// The list of hosts in that variable.
inline HostList host_list_in(const std::string& name) {
    return with_origin(name, [&] { return parse_host_list(variable(name)); });
}

} // namespace yasmin
