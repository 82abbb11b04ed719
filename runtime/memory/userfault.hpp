// Page access through userfaultfd, in the form that an ordinary user may have.
#pragma once

#include "base/userfault.hpp"
#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// Both take a descriptor from `open_userfault`.
std::unique_ptr<PageTrap> open_userfault_trap(Fd descriptor);
std::unique_ptr<View> open_userfault_view(Fd descriptor);

} // namespace yasmin::runtime
