#include "base/elfutils.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace yasmin {
namespace {

void* loaded(void* result) {
    if (!result) fail("cannot load elfutils: {}", ::dlerror());
    return result;
}

Elfutils load() {
    void* library = loaded(::dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL));
#define YASMIN_LOOK_UP(name) reinterpret_cast<decltype(&::name)>(loaded(::dlsym(library, #name))),
    return {YASMIN_ELFUTILS_FUNCTIONS(YASMIN_LOOK_UP)};
#undef YASMIN_LOOK_UP
}

} // namespace

const Elfutils& elfutils() {
    static const Elfutils functions = load();
    return functions;
}

} // namespace yasmin
