#include "runtime/transport/ofi/back_end.hpp"

#include "runtime/settings/settings.hpp"
#include "runtime/transport/ofi/ofi_endpoint.hpp"

namespace yasmin::runtime {

using transport::ofi::OfiEndpoint;

std::unique_ptr<Endpoint> open_fabric(Node self, bool hardware_only) {
    return std::make_unique<OfiEndpoint>(
        self, transport::ofi::find_provider({hardware_only, settings().interfaces}));
}

void agree_on_back_end(std::unique_ptr<Endpoint>& endpoint, const AddressTable& address_table) {
    auto* fabric = dynamic_cast<OfiEndpoint*>(endpoint.get());
    if (!fabric) return;
    const std::string address = fabric->address();
    const std::string_view own = OfiEndpoint::provider_in(address);
    for (const AddressTable::Entry& node : address_table.nodes) {
        const std::string_view other = OfiEndpoint::provider_in(node.address);
        if (other == own) continue;
        if (settings().transport == "ofi") {
            fail("YASMIN_TRANSPORT=ofi gives the provider {} here, but {} uses {}", own,
                 address_table.hosts[node.host].name, other.empty() ? "no libfabric" : other);
        }
        endpoint = fabric->fall_back();
        return;
    }
}

void on_exit_before_libfabric(void (*handler)(int, void*)) { transport::ofi::before_unloading(handler); }

} // namespace yasmin::runtime
