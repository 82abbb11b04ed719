#pragma once

#include "runtime/transport/packets/wire.hpp"

namespace yasmin::runtime::transport::tcp {

using body::Stall;

/// Turns the reports of all nodes into few warnings. One dead port is noticed by every rank that talks
/// through it, at either end, and is worth one line.
class StallLog {
public:
    /// Empty if either end has been named before.
    std::string warning_about(const Stall& stall, const AddressTable& address_table);

private:
    std::vector<Stall::End> named_;
};

} // namespace yasmin::runtime::transport::tcp
