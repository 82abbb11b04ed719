// Page access through mprotect and SIGSEGV, for kernels and containers without userfaultfd.
#pragma once

#include "runtime/memory/page_access.hpp"

namespace yasmin::runtime {

/// Whether `open_page_trap` would choose this back end. Safe in a signal handler.
bool will_use_mprotect();

/// A process may have one at a time.
std::unique_ptr<PageTrap> open_mprotect_trap();
std::unique_ptr<View> open_mprotect_view(Fd descriptor);

} // namespace yasmin::runtime
