// Reasons to end a job that both ranks and servers can find.
#pragma once

#include "runtime/dsm/wire.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

inline AbortReason abort_for_abandoned_call(std::uint64_t finished_rank) {
    return AbortReason::because(fmt::format(
        "rank {} has finished while others wait for it in a collective call; ending the job", finished_rank));
}

/// For a job in which `own_host` can no longer reach `node`.
inline AbortReason abort_for_lost(const AddressTable& addresses, Host own_host, Node node,
                                  std::string_view cause) {
    const Host host = addresses.nodes[node].host;
    const std::string who = node < addresses.server_of(0) ? fmt::format("rank {} on ", node) : "";
    AbortReason reason = AbortReason::because(
        fmt::format("{} cannot reach {}{} ({}); ending the job", addresses.hosts[own_host].name, who,
                    addresses.hosts[host].name, cause),
        true);
    reason.lost_host = host;
    return reason;
}

} // namespace yasmin::runtime
