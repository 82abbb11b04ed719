// Deals ranks to hosts. Pure: it reads nothing and contacts nobody.
#pragma once

#include <optional>
#include <vector>

#include "launcher/plan/plan.hpp"
#include "launcher/plan/rankfile.hpp"

namespace yasmin {

/// The hosts on offer, with their final slots and limits. Ranks follow a list's mentions, if it has any.
struct AvailableHosts {
    HostList shared;                          ///< For programs that have none of their own.
    std::vector<std::optional<HostList>> own; ///< By program; may be shorter than the programs.
    int default_ranks = 0;                    ///< For the shared hosts; 0: one for each slot.
    bool limited_by_allocation = false;       ///< Whether --oversubscribe would lift their max_slots.
    std::optional<Rankfile> rankfile;         ///< Picks among the hosts, whatever their slots.

    /// Null for a program that uses the shared ones.
    const HostList* own_hosts(std::size_t program) const {
        return program < own.size() && own[program] ? &*own[program] : nullptr;
    }
};

/// Fills in all but what comes from the caller's context: environment, directory and manager.
Plan make_plan(const Options& options, const AvailableHosts& available);

} // namespace yasmin
