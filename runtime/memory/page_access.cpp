#include "runtime/memory/page_access.hpp"

#include "runtime/memory/userfault.hpp"

namespace yasmin::runtime {

std::unique_ptr<PageTrap> open_page_trap() {
    std::unique_ptr<PageTrap> trap = open_userfault_trap();
    if (!trap) fail_errno("cannot use userfaultfd");
    return trap;
}

std::unique_ptr<View> open_view(PageBackEnd, Fd descriptor) {
    return open_userfault_view(std::move(descriptor));
}

} // namespace yasmin::runtime
