// Reasons to end a job that both ranks and servers can find.
#pragma once

#include "runtime/dsm/wire.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime {

/// For a `call` that `finished_rank` will never make.
inline std::string explain_abandoned_call(std::uint64_t finished_rank,
                                          std::string_view call = "a collective call") {
    return fmt::format(
        "rank {} has finished while others wait for it in {}; every member of the group must make that call "
        "before it calls {} or returns 0 from main",
        finished_rank, call, call.starts_with("sh") ? "shmem_finalize" : "sci_finalize");
}

inline AbortReason abort_for_abandoned_call(std::uint64_t finished_rank) {
    return AbortReason::because(explain_abandoned_call(finished_rank) + "; ending the job");
}

/// For a mistake that the calling rank has found.
inline AbortReason abort_for_mistake(std::string_view message) {
    return AbortReason::because(fmt::format("{}{}; ending the job", diagnostic_prefix(), message));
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
