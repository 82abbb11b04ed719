#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "launcher/plan/plan.hpp"
#include "launcher/protocol/messages.hpp"

namespace yasmin::job {

/// What a plan's hosts say about themselves as they get ready: which of them are one, and how they reach rank
/// 0.
class HostReports {
public:
    explicit HostReports(const Plan& plan) : plan_(plan) {}

    /// Returns a host that has reported before and is the same as this one, if any.
    std::optional<int> add(const protocol::Ready& ready);

    /// Each stands for the first of its host's names in the plan.
    std::vector<Alias> aliases() const;

    /// For MASTER_ADDR; empty if the plan needs none.
    std::string rendezvous() const;

private:
    const Plan& plan_;
    std::unordered_map<std::string, int> first_by_identity_;
    std::vector<std::pair<int, const int*>> later_; ///< The other hosts, each with its entry above.
    std::vector<NetworkView> views_;                ///< Rank 0's comes first, once it is there.
    bool has_first_view_ = false;
};

} // namespace yasmin::job
