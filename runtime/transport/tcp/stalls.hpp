#pragma once

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport::tcp {

/// A link has stopped answering.
struct Stall {
    struct End {
        std::uint32_t host = 0;
        std::uint32_t interface = 0; // by its place in the host's card

        auto operator<=>(const End&) const = default;
    };

    End one, other;
};

/// Turns the reports of all nodes into few warnings. One dead port is noticed by every rank that talks
/// through it, at either end, and is worth one line.
class StallLog {
public:
    /// Empty if this is no news.
    std::string warning_about(const Stall& stall, const AddressTable& address_table);

private:
    std::vector<Stall::End> named_;
};

} // namespace yasmin::runtime::transport::tcp
