#include "launcher/connect/ssh/libssh.hpp"

#include <dlfcn.h>

#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {
namespace {

void* loaded(void* result) {
    if (!result) throw Declined(fmt::format("cannot load libssh: {}", ::dlerror()));
    return result;
}

Libssh load() {
    void* library = loaded(::dlopen("libssh.so.4", RTLD_LAZY | RTLD_LOCAL));
#define YASMIN_LOOK_UP(name) reinterpret_cast<decltype(&::name)>(loaded(::dlsym(library, #name))),
    return {YASMIN_LIBSSH_FUNCTIONS(YASMIN_LOOK_UP)};
#undef YASMIN_LOOK_UP
}

} // namespace

const Libssh& libssh() {
    static const Libssh functions = load();
    return functions;
}

} // namespace yasmin::connect
