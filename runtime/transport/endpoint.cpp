#include "runtime/transport/endpoint.hpp"

#include "runtime/settings/settings.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/tcp/host_card.hpp"
#include "runtime/transport/tcp/tcp_endpoint.hpp"

namespace yasmin::runtime {

std::unique_ptr<Endpoint> open_endpoint(Node self) {
    const std::string& chosen = settings().transport;
    if (!chosen.empty() && chosen != "tcp") fail("YASMIN_TRANSPORT: \"{}\" is not tcp", chosen);
    return std::make_unique<transport::tcp::TcpEndpoint>(self);
}

std::string describe_host() { return transport::tcp::describe_interfaces(settings().interfaces); }

void close_and_linger(Endpoint& endpoint) {
    endpoint.close();
    const Time deadline = Clock::now() + settings().link_timeout;
    while (!endpoint.closed() && Clock::now() < deadline) {
        if (!endpoint.poll()) await_readable(endpoint.descriptor(), deadline);
    }
}

} // namespace yasmin::runtime
