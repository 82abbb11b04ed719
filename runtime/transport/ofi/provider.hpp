#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

namespace yasmin::runtime::transport::ofi {

/// The ways of registering memory that the back end can follow.
constexpr int kRegistrationModes =
    FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

/// A provider on one device, and what may be left to it.
struct Provider {
    std::shared_ptr<fi_info> info;
    int registration = 0;           // the FI_MR_* modes that it demands
    std::size_t ordered_writes = 0; // writes up to this size take effect in order

    std::string name() const { return info->fabric_attr->prov_name; }
};

struct Criteria {
    bool hardware_only = false;
    /// A comma list of devices or interfaces. If none of a provider's is listed, its first
    /// is taken, but never an interface that TCP would not use.
    std::string devices;
    int registration = kRegistrationModes;
};

/// The first in libfabric's order, within what FI_PROVIDER allows. Waits for interfaces that are down.
/// Throws if there is none.
Provider find_provider(const Criteria& criteria);

} // namespace yasmin::runtime::transport::ofi
