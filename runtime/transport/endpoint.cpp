#include "runtime/transport/endpoint.hpp"

#include <glob.h>

#include "base/text.hpp"
#include "runtime/settings/settings.hpp"
#include "runtime/support/poller.hpp"
#include "runtime/transport/back_ends.hpp"
#include "runtime/transport/ofi/ofi_endpoint.hpp"
#include "runtime/transport/tcp/host_card.hpp"

namespace yasmin::runtime {
namespace {

using transport::ofi::OfiEndpoint;

/// InfiniBand, RoCE, Omni-Path and EFA are of the first class, and Slingshot of the second.
bool has_rdma_device() {
    glob_t found{};
    const bool any = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE | GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    return any;
}

std::unique_ptr<Endpoint> open_fabric(Node self, bool hardware_only) {
    return std::make_unique<OfiEndpoint>(
        self, transport::ofi::find_provider({hardware_only, settings().interfaces}));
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

void agree_on_back_end(std::unique_ptr<Endpoint>& endpoint, const Roster& roster) {
    auto* fabric = dynamic_cast<OfiEndpoint*>(endpoint.get());
    if (!fabric) return;
    const std::string card = fabric->card();
    const std::string_view own = OfiEndpoint::provider_in(card);
    for (const Roster::Entry& node : roster.nodes) {
        const std::string_view other = OfiEndpoint::provider_in(node.card);
        if (other == own) continue;
        if (settings().transport == "ofi") {
            fail("YASMIN_TRANSPORT=ofi gives the provider {} here, but {} uses {}", own,
                 roster.hosts[node.host].name, other.empty() ? "no libfabric" : other);
        }
        endpoint = fabric->fall_back();
        return;
    }
}

void on_exit_before_libfabric(void (*handler)(int, void*)) { transport::ofi::before_unloading(handler); }

std::string describe_host() { return transport::tcp::describe_interfaces(settings().interfaces); }

void close_and_linger(Endpoint& endpoint) {
    endpoint.close();
    const Time deadline = Clock::now() + settings().link_timeout;
    while (!endpoint.closed() && Clock::now() < deadline) {
        if (!endpoint.poll()) await_readable(endpoint.descriptor(), deadline);
    }
}

} // namespace yasmin::runtime
