#include "launcher/connect/local.hpp"

#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin::connect {

bool is_this_host(const Destination& destination) {
    if (!destination.user.empty() || destination.port != 0) return false;
    static const std::string own = lowercase(own_host_name());
    const std::string name = lowercase(destination.host);
    return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == own ||
           name == own.substr(0, own.find('.'));
}

} // namespace yasmin::connect
