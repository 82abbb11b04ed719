#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fd.hpp"

namespace yasmin {

/// A userfaultfd in the form that an ordinary user may have, which can write-protect shared memory.
/// Empty if there is none: errno is then EOPNOTSUPP if the kernel's can do too little, and otherwise why the
/// call was refused. Safe in a signal handler.
Fd open_userfault();

/// Has accesses to absent and to write-protected pages of a range reported. Returns what ioctl does.
int register_with_userfault(const Fd& descriptor, std::uintptr_t start, std::size_t size);

} // namespace yasmin
