#include "launcher/placement/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/placement/affinity.hpp"

namespace yasmin {
namespace {

int index_of_ancestor(hwloc_topology_t machine, hwloc_obj_type_t type, hwloc_obj_t thread, int fallback) {
    const hwloc_obj* ancestor = hwloc_get_ancestor_obj_by_type(machine, type, thread);
    return ancestor ? static_cast<int>(ancestor->logical_index) : fallback;
}

HardwareThread describe_thread(hwloc_topology_t machine, hwloc_obj_t thread) {
    const int cpu = static_cast<int>(thread->os_index);
    const int socket = index_of_ancestor(machine, HWLOC_OBJ_PACKAGE, thread, 0);
    const bool has_l3 = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_L3CACHE) > 0;
    const hwloc_obj* numa =
        hwloc_get_next_obj_covering_cpuset_by_type(machine, thread->cpuset, HWLOC_OBJ_NUMANODE, nullptr);
    return {
        .cpu = cpu,
        .core = index_of_ancestor(machine, HWLOC_OBJ_CORE, thread, cpu),
        .cache = index_of_ancestor(machine, has_l3 ? HWLOC_OBJ_L3CACHE : HWLOC_OBJ_L2CACHE, thread, socket),
        .numa = numa ? static_cast<int>(numa->logical_index) : 0,
        .socket = socket};
}

/// Nothing for other devices, among them a board's own display adapter.
std::optional<Gpu::Vendor> gpu_vendor(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& device) {
    constexpr int kDisplayClass = 0x03, kOtherDisplay = 0x0380, kAccelerator = 0x1200;
    const bool display = device.class_id >> 8 == kDisplayClass;
    if (device.vendor_id == 0x10de && display) return Gpu::Vendor::kNvidia;
    if (device.vendor_id == 0x1002 && (display || device.class_id == kAccelerator)) return Gpu::Vendor::kAmd;
    if (device.vendor_id == 0x8086 && device.class_id == kOtherDisplay) return Gpu::Vendor::kIntel;
    return std::nullopt;
}

/// Each vendor's runtime numbers its own devices, so a host with several gives those of the first in
/// Gpu::Vendor.
std::vector<Gpu> find_gpus(hwloc_topology_t machine) {
    std::vector<hwloc_obj_t> devices;
    for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_pcidev(machine, device));) {
        if (gpu_vendor(device->attr->pcidev)) devices.push_back(device);
    }
    const auto order = [](hwloc_obj_t device) {
        const auto& pci = device->attr->pcidev;
        return std::tuple(gpu_vendor(pci), pci.domain, pci.bus, pci.dev, pci.func);
    };
    std::sort(devices.begin(), devices.end(),
              [&](hwloc_obj_t a, hwloc_obj_t b) { return order(a) < order(b); });

    std::vector<Gpu> gpus;
    for (hwloc_obj_t device : devices) {
        Gpu gpu{*gpu_vendor(device->attr->pcidev), std::to_string(gpus.size())};
        if (!gpus.empty() && gpu.vendor != gpus[0].vendor) break;
        hwloc_const_cpuset_t near = hwloc_get_non_io_ancestor_obj(machine, device)->cpuset;
        for (int cpu = -1; (cpu = hwloc_bitmap_next(near, cpu)) >= 0;) gpu.near.push_back(cpu);
        gpus.push_back(std::move(gpu));
    }
    return gpus;
}

} // namespace

int HardwareThread::object_at(Level level) const {
    switch (level) {
        case Level::kHwthread: return cpu;
        case Level::kCore: return core;
        case Level::kCache: return cache;
        case Level::kNuma: return numa;
        case Level::kSocket: return socket;
        default: return 0;
    }
}

bool topology_is_described() {
    return !variable("HWLOC_XMLFILE").empty() || !variable("HWLOC_SYNTHETIC").empty();
}

Topology discover_topology(bool with_gpus) {
    hwloc_topology_t machine = nullptr;
    checked(hwloc_topology_init(&machine), "cannot start hwloc");
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine, hwloc_topology_destroy);
    if (with_gpus) hwloc_topology_set_type_filter(machine, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    // Without this flag hwloc hops over every CPU, even those outside our set.
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    checked(hwloc_topology_load(machine), "hwloc cannot describe this host");

    const bool is_real = hwloc_topology_is_thissystem(machine);
    const std::vector<int> allowed = allowed_cpus();
    Topology topology;
    for (hwloc_obj_t thread = nullptr;
         (thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread));) {
        if (is_real &&
            !std::binary_search(allowed.begin(), allowed.end(), static_cast<int>(thread->os_index)))
            continue;
        topology.threads.push_back(describe_thread(machine, thread));
    }
    if (with_gpus) topology.gpus = find_gpus(machine);
    return topology;
}

} // namespace yasmin
