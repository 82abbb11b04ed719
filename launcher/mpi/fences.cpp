#include "launcher/mpi/fences.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace yasmin::mpi {

using pmi::kEveryRank;
using pmi::RankId;

int Fences::host_of(RankId rank) const { return worlds_[rank.world].layout.host_of_rank[rank.rank]; }

Fences::Round Fences::open(const pmi::FenceKey& key) const {
    Round round;
    for (const RankId member : key.members) {
        if (!pmi::exists(member, worlds_)) fail("a fence names a rank that does not exist");
        if (member.rank != kEveryRank) {
            round.missing.insert(host_of(member));
            continue;
        }
        for (const auto& host : worlds_[member.world].hosts) round.missing.insert(host.first);
    }
    round.result.hosts.assign(round.missing.begin(), round.missing.end());
    return round;
}

std::optional<Fences::Completed> Fences::arrive(int host, const pmi::Fence& fence) {
    std::deque<Round>& rounds = open_[fence.key];
    auto round = std::find_if(rounds.begin(), rounds.end(),
                              [&](const Round& candidate) { return candidate.missing.contains(host); });
    if (round == rounds.end()) round = rounds.insert(round, open(fence.key));
    round->missing.erase(host);
    round->result.data += fence.data;
    if (!round->missing.empty()) return std::nullopt;

    Completed completed = std::move(round->result);
    rounds.erase(round);
    if (rounds.empty()) open_.erase(fence.key);
    return completed;
}

std::optional<RankId> Fences::exited_member() const {
    for (const auto& [key, rounds] : open_) {
        if (rounds.empty()) continue;
        for (const RankId member : key.members) {
            const auto is_member = [&](RankId rank) {
                return rank == member || RankId{rank.world, kEveryRank} == member;
            };
            for (auto gone = exited_.lower_bound(member); gone != exited_.end() && is_member(*gone); ++gone) {
                if (rounds.back().missing.contains(host_of(*gone))) return *gone;
            }
        }
    }
    return std::nullopt;
}

} // namespace yasmin::mpi
