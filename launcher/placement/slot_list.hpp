// The cores that a line of a rankfile names: "1-2", "1:0,2", "0:*;1:0-2", "S0-1" or "*".
#pragma once

#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "launcher/placement/topology.hpp"

namespace yasmin {

class SlotList {
public:
    /// Throws an Error if it is malformed.
    explicit SlotList(std::string_view text);

    /// The kernel's numbers, ascending. Sockets and cores count from 0 among those that the topology has;
    /// a number without a socket counts objects of the level `unit`. Throws an Error for one that is not
    /// there.
    std::vector<int> cpus_on(const Topology& topology, Level unit) const;

private:
    using Numbers = std::optional<CountRange>; ///< Nothing: all that there are.

    struct Part {
        bool by_socket = false;
        Numbers sockets, cores;
    };

    std::vector<Part> parts_;
};

} // namespace yasmin
