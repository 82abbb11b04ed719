#include "runtime/transport/endpoint.hpp"

#include <glob.h>

#include "base/text.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/ofi/back_end.hpp"
#include "runtime/transport/tcp/host_address.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime {
namespace {

/// InfiniBand, RoCE, Omni-Path and EFA are of the first class, and Slingshot of the second.
bool has_rdma_device() {
    glob_t found{};
    const bool any = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE | GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    return any;
}

} // namespace

std::unique_ptr<Endpoint> open_endpoint(Node self) {
    const std::string& chosen = settings().transport;
    if (chosen == "ofi") return open_fabric(self, false);
    if (chosen.empty() && has_rdma_device()) {
        try {
            return open_fabric(self, variable("FI_PROVIDER").empty());
        } catch (const Error&) { // nobody has asked for it, and TCP will do
        }
    }
    return std::make_unique<transport::tcp::TcpEndpoint>(self);
}

std::string describe_host() { return transport::tcp::describe_interfaces(settings().interfaces); }

void close_and_wait(Endpoint& endpoint) {
    endpoint.close();
    const Time deadline = Clock::now() + settings().link_timeout;
    while (!endpoint.closed() && Clock::now() < deadline) {
        if (!endpoint.poll()) await_readable(endpoint.descriptor(), deadline);
    }
}

} // namespace yasmin::runtime
