#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

#include "runtime/transport/atomic.hpp"

namespace yasmin::runtime::transport::ofi {

/// The ways of registering memory that the back end can follow.
constexpr int kRegistrationModes =
    FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

/// A provider on one device, and what may be left to it.
struct Provider {
    std::shared_ptr<fi_info> info;
    int registration = 0;      // the FI_MR_* modes that it demands
    std::uint32_t atomics = 0; // a `bit_of` each that it has, and that is atomic against the processors' own
    std::size_t ordered_writes = 0; // writes up to this size take effect in order

    std::string name() const { return info->fabric_attr->prov_name; }
    bool supports(const Atomic& atomic) const { return atomics & bit_of(atomic); }
    static std::uint32_t bit_of(const Atomic& atomic) {
        return 1U << (2 * static_cast<unsigned>(atomic.op) + (atomic.width == 8));
    }
};

struct Criteria {
    bool hardware_only = false;
    /// A comma list of devices or interfaces. If none of a provider's is listed, its first is taken.
    std::string devices;
    int registration = kRegistrationModes;
};

/// The first in libfabric's order, within what FI_PROVIDER allows. Throws if there is none.
Provider find_provider(const Criteria& criteria);

} // namespace yasmin::runtime::transport::ofi
