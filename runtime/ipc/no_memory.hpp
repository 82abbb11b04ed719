// Tells the user why a call gives NULL or SCI_ERR_NO_MEMORY.
#pragma once

#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// Names this host, the size, the limit and the cure. For a heap, `part_size` is the span of a member's part,
/// which is to blame if the host's budget is not.
std::string describe_no_memory(Budget& budget, std::size_t size, std::size_t part_size = 0);
/// The same for any host.
std::string describe_no_memory(Services& services, Host host, std::size_t size, std::size_t part_size = 0);

/// The same where the address space or a memory file is too small for a segment.
std::string describe_no_addresses(std::size_t size);

/// Prints the job's first such text, before it returns. Later calls cost next to nothing.
void report_no_memory(Services& services, FunctionRef<std::string()> text);
void report_no_memory(Services& services, Host host, std::size_t size, std::size_t part_size = 0);

} // namespace yasmin::runtime
