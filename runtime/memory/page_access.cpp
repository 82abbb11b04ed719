#include "runtime/memory/page_access.hpp"

#include <strings.h>

#include <cstdlib>

#include "runtime/memory/mprotect/back_end.hpp"
#include "runtime/memory/userfault.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {

bool will_use_mprotect() {
    // Not through settings(): the program may still be about to set some.
    const char* const choice = std::getenv("YASMIN_PAGE_ACCESS");
    if (choice && *choice) return strcasestr(choice, "mprotect") != nullptr;
    const int programs_errno = errno;
    const bool missing = !open_userfault();
    errno = programs_errno;
    return missing;
}

std::unique_ptr<PageTrap> open_page_trap() {
    const std::string& choice = settings().page_access;
    if (choice == "mprotect") return open_mprotect_trap();
    if (Fd descriptor = open_userfault()) return open_userfault_trap(std::move(descriptor));
    if (!choice.empty()) fail_errno("YASMIN_PAGE_ACCESS asks for userfaultfd, which cannot be used here");
    return open_mprotect_trap();
}

std::unique_ptr<View> open_view(PageBackEnd back_end, Fd descriptor) {
    return back_end == PageBackEnd::mprotect ? open_mprotect_view(std::move(descriptor))
                                             : open_userfault_view(std::move(descriptor));
}

} // namespace yasmin::runtime
