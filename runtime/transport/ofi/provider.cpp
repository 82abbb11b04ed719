#include "runtime/transport/ofi/provider.hpp"

#include <net/if.h>

#include <algorithm>

#include "base/text.hpp"
#include "runtime/transport/ofi/library.hpp"
#include "runtime/transport/tcp/host_address.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::uint32_t kApiVersion = FI_VERSION(1, 15);

/// The list may be empty. `like` narrows it to one provider and device.
Owned<fi_info> offers(const Criteria& criteria, std::uint64_t order, const fi_info* like = nullptr) {
    const Owned<fi_info> hints(library().dupinfo(nullptr));
    if (!hints) throw std::bad_alloc();
    hints->caps = FI_MSG | FI_RMA | FI_REMOTE_COMM;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = order;
    hints->domain_attr->mr_mode = criteria.registration;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    if (like) {
        hints->addr_format = like->addr_format;
        hints->fabric_attr->prov_name = strdup(like->fabric_attr->prov_name);
        hints->domain_attr->name = strdup(like->domain_attr->name);
    }
    fi_info* list = nullptr;
    preserving_signals([&] { library().getinfo(kApiVersion, nullptr, nullptr, 0, hints.get(), &list); });
    return Owned<fi_info>(list);
}

bool is_among(std::string_view name, std::string_view list) {
    const std::vector<std::string_view> names = split(list, ", ");
    return std::find(names.begin(), names.end(), name) != names.end();
}

/// A layered provider has a name like "verbs;ofi_rxm".
bool is_software(std::string_view name) {
    return is_among(name.substr(0, name.find(';')), "tcp,net,udp,sockets,shm,sm2");
}

/// A provider lists only the interfaces that are up. During an outage that leaves the loopback, or one that
/// the user has ruled out, and an endpoint would stay on it for the whole job.
bool is_on_wrong_interface(const fi_info& offer, std::string_view devices) {
    const char* name = offer.domain_attr->name;
    return if_nametoindex(name) != 0 && !tcp::is_eligible(name, devices);
}

const fi_info* choose(const fi_info* list, const Criteria& criteria) {
    const fi_info* first = nullptr;
    for (const fi_info* offer = list; offer; offer = offer->next) {
        const std::string_view name = offer->fabric_attr->prov_name;
        if (first ? name != first->fabric_attr->prov_name : criteria.hardware_only && is_software(name))
            continue;
        if (is_on_wrong_interface(*offer, criteria.devices)) continue;
        if (is_among(offer->domain_attr->name, criteria.devices)) return offer;
        if (!first) first = offer;
    }
    return first;
}

} // namespace

Provider find_provider(const Criteria& criteria) {
    Owned<fi_info> list;
    const fi_info* plain = nullptr;
    tcp::await_interfaces(criteria.devices, [&] {
        list = offers(criteria, 0);
        plain = choose(list.get(), criteria);
        return plain || !list || criteria.hardware_only;
    });
    if (!plain) fail("libfabric has no provider of reliable messages and remote memory access here");

    const Owned<fi_info> better = offers(criteria, FI_ORDER_RMA_WAW, plain);
    const fi_info* same =
        choose(better.get(), {.devices = plain->domain_attr->name}); // not all heed that hint
    Provider provider{{library().dupinfo(same ? same : plain), Release()}};
    if (!provider.info) throw std::bad_alloc();

    const fi_info& info = *provider.info;
    provider.registration = info.domain_attr->mr_mode;
    if (info.tx_attr->msg_order & FI_ORDER_RMA_WAW)
        provider.ordered_writes = info.ep_attr->max_order_waw_size;
    return provider;
}

} // namespace yasmin::runtime::transport::ofi
