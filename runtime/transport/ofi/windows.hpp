// The parts of segments that a provider may reach by itself. A node registers one when a peer first asks,
// since a segment is mostly other hosts' memory and a heap is mostly empty, and registering may pin pages.
#pragma once

#include <map>

#include "runtime/transport/ofi/fabric.hpp"
#include "runtime/transport/packets/rma_engine.hpp"

namespace yasmin::runtime::transport::ofi {

struct Window {
    Place start;
    std::uint64_t size = 0;
    std::uint64_t address = 0, key = 0;
    std::uint64_t is_open = false; // if not, it could not be registered, and packets must do
};

/// Windows by their place.
class WindowMap {
public:
    /// One that holds the whole range, or null.
    const Window* find(Place place, std::size_t size) const;
    const Window& add(const Window& window) { return windows_[window.start] = window; }
    void forget(Id segment);

private:
    std::map<Place, Window> windows_;
};

/// The windows of this node.
class OwnWindows {
public:
    OwnWindows(Fabric& fabric, const Exposed& exposed) : fabric_(fabric), exposed_(exposed) {}

    /// A window around this range.
    Window grant(Place place, std::size_t size);
    void withdraw(Id segment);

private:
    Fabric& fabric_;
    const Exposed& exposed_;
    WindowMap granted_;
    std::multimap<Id, Fabric::Region> regions_;
};

} // namespace yasmin::runtime::transport::ofi
