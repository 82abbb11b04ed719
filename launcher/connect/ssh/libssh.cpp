#include "launcher/connect/ssh/libssh.hpp"

#include "launcher/connect/ssh/login.hpp"

namespace yasmin::connect {

const Libssh& libssh() try {
    static const Libssh functions;
    return functions;
} catch (const Error& error) {
    throw NeedsSystemSsh(error.what());
}

} // namespace yasmin::connect
