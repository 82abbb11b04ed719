#include "launcher/placement/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "launcher/placement/affinity.hpp"

namespace yasmin {
namespace {

// clang-format off
#define YASMIN_HWLOC_FUNCTIONS(X)                                                                            \
    X(topology_init) X(topology_destroy) X(topology_set_type_filter) X(topology_set_flags) X(topology_load)  \
    X(topology_is_thissystem) X(get_type_depth) X(get_obj_by_depth) X(bitmap_isset) X(bitmap_next)
// clang-format on

struct Hwloc : SharedLibrary {
    Hwloc() : SharedLibrary("libhwloc.so.15") {}
#define YASMIN_WITHOUT_PREFIX(name) YASMIN_LOADED_AS(name, hwloc_##name)
    YASMIN_HWLOC_FUNCTIONS(YASMIN_WITHOUT_PREFIX)
};

/// Loaded on first use, so that a launch without placement does not pay for it.
const Hwloc& hwloc() {
    static const Hwloc functions;
    return functions;
}

/// The others follow it through `next_cousin`. Null if there is none.
hwloc_obj_t first_of(hwloc_topology_t machine, hwloc_obj_type_t type) {
    return hwloc().get_obj_by_depth(machine, hwloc().get_type_depth(machine, type), 0);
}

HardwareThread describe_thread(hwloc_topology_t machine, int cpu) {
    const auto holder = [&](hwloc_obj_type_t type, int fallback) {
        for (hwloc_obj_t object = first_of(machine, type); object; object = object->next_cousin) {
            if (hwloc().bitmap_isset(object->cpuset, cpu)) return static_cast<int>(object->logical_index);
        }
        return fallback;
    };
    const int socket = holder(HWLOC_OBJ_PACKAGE, 0);
    return {
        .cpu = cpu,
        .core = holder(HWLOC_OBJ_CORE, cpu),
        .cache = holder(first_of(machine, HWLOC_OBJ_L3CACHE) ? HWLOC_OBJ_L3CACHE : HWLOC_OBJ_L2CACHE, socket),
        .numa = holder(HWLOC_OBJ_NUMANODE, 0),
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
    for (hwloc_obj_t device = first_of(machine, HWLOC_OBJ_PCI_DEVICE); device; device = device->next_cousin) {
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
        while (!device->cpuset) device = device->parent;
        for (int cpu = -1; (cpu = hwloc().bitmap_next(device->cpuset, cpu)) >= 0;) gpu.near.push_back(cpu);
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
    checked(hwloc().topology_init(&machine), "cannot start hwloc");
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine,
                                                                            hwloc().topology_destroy);
    if (with_gpus)
        hwloc().topology_set_type_filter(machine, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    // Without this flag hwloc hops over every CPU, even those outside our set.
    hwloc().topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    checked(hwloc().topology_load(machine), "hwloc cannot describe this host");

    const bool is_real = hwloc().topology_is_thissystem(machine);
    const std::vector<int> allowed = allowed_cpus();
    Topology topology;
    for (hwloc_obj_t thread = first_of(machine, HWLOC_OBJ_PU); thread; thread = thread->next_cousin) {
        const int cpu = static_cast<int>(thread->os_index);
        if (is_real && !std::binary_search(allowed.begin(), allowed.end(), cpu)) continue;
        topology.threads.push_back(describe_thread(machine, cpu));
    }
    if (with_gpus) topology.gpus = find_gpus(machine);
    return topology;
}

} // namespace yasmin
