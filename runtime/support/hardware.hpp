// Which of its host's devices, processors and networks this process has.
#pragma once

#include <string>
#include <vector>

namespace yasmin::runtime {

/// Tells a device from the host's others, whatever name it is given by: a network interface, an RDMA adapter,
/// or the path of a device file. Empty if there is none, or if this process may not use it.
std::string device_identity(const std::string& name);

enum class Domain { numa, socket, l3 };

/// Tells the domain that holds all the caller's processors from the host's others. Empty if none does.
std::string domain_identity(Domain domain);

} // namespace yasmin::runtime
