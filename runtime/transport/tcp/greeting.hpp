// A connection starts with the Handshake of base/, which the connecting side initiates with a Greeting as its
// identity. Then packets flow both ways.
#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport::tcp {

constexpr std::uint64_t kMagic = 0x01'6e'69'6d'73'61'59; // "Yasmin", then the version of this format

struct Greeting {
    std::uint64_t magic = kMagic;
    Node from = 0, to = 0;
    std::uint32_t context = 0;            // which endpoint of `from`; 0 is its main one
    std::uint32_t origin = 0, target = 0; // the two interfaces, each by its index in its host's address
    std::uint32_t generation = 0;         // above that of every link that `from` has had to `to`
};
static_assert(std::has_unique_object_representations_v<Greeting>);

} // namespace yasmin::runtime::transport::tcp
