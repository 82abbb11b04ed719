#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "pmi/requests.hpp"

namespace yasmin::mpi {

/// The fences that some hosts have entered and others have not, and the ranks that never will.
class Fences {
public:
    struct Completed {
        std::vector<int> hosts;
        std::string data;
    };

    /// `worlds` may grow, and must outlive this.
    explicit Fences(const std::deque<pmi::WorldMap>& worlds) : worlds_(worlds) {}

    /// Returns the fence if this host was the last to come. Throws if a member does not exist.
    std::optional<Completed> arrive(int host, const pmi::Fence& fence);

    void rank_exited(pmi::RankId rank) { exited_.insert(rank); }
    bool has_exited(pmi::RankId rank) const { return exited_.contains(rank); }
    std::size_t exited_count() const { return exited_.size(); }

    /// A rank that has exited, and for whose host some fence still waits.
    std::optional<pmi::RankId> exited_member() const;

private:
    struct Round {
        Completed result;
        std::unordered_set<int> missing;
    };

    Round open(const pmi::FenceKey& key) const;
    int host_of(pmi::RankId rank) const;

    const std::deque<pmi::WorldMap>& worlds_;
    std::map<pmi::FenceKey, std::deque<Round>> open_;
    std::set<pmi::RankId> exited_;
};

} // namespace yasmin::mpi
