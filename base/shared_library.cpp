#include "base/shared_library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace yasmin {

SharedLibrary::SharedLibrary(const char* file)
    : file_(file), handle_(::dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {
    if (!handle_) fail("cannot load {}", ::dlerror());
}

void* SharedLibrary::find_optional(const char* function) const { return ::dlsym(handle_, function); }

void* SharedLibrary::find(const char* function) const {
    void* const address = find_optional(function);
    if (!address) fail("{} has no {}", file_, function);
    return address;
}

} // namespace yasmin
