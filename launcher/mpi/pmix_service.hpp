#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "pmi/pmix/channel.hpp"

namespace yasmin::mpi {

/// Serves PMIx to a host's ranks. The first connection starts pmix-server, which is handed them all.
class PmixService {
public:
    struct Context {
        EventLoop& loop;
        std::string job;
        int host, port;
        const std::deque<pmi::WorldMap>& maps;
        pmi::Ask ask;
        std::function<void()> need_map;
    };

    explicit PmixService(Context context);

    /// Takes a client's connection, from which nothing has been read.
    void admit(Fd connection);

    /// Tells the server to leave.
    void close();

    /// Appends what leads a rank's PMIx library here.
    void open_rank(pmi::RankId rank, int local_size, std::vector<std::string>& environment);
    void rank_exited(pmi::RankId rank);
    bool is_joined(pmi::RankId rank) const { return ranks_.at(rank).stage == Stage::kJoined; }
    bool never_joined(pmi::RankId exited) const { return ranks_.at(exited).clients == 0; }
    bool has_finalized(pmi::RankId rank) const { return ranks_.at(rank).stage == Stage::kFinalized; }

    /// Call when `maps` has grown.
    void share_maps();
    void fetch(const pmi::Fetch& request, pmi::OnAnswer done);

private:
    enum class Stage { kStarted, kJoined, kFinalized, kLeft };
    struct Rank {
        Stage stage = Stage::kStarted;
        int clients = 0; ///< A script may run one program after another.
        bool exited = false;
    };

    void start_server();
    void take(pmi::pmix::Message& message);
    void give_up(const std::string& reason);
    /// Clients wait until the server knows every world that has ranks here.
    void hand_over_clients();
    void check_missing_ranks(int world);

    Context context_;
    int cpus_;
    std::map<pmi::RankId, Rank> ranks_;

    std::vector<Fd> waiting_clients_;
    bool failed_ = false;
    Fd handoff_, server_log_;
    std::optional<pmi::pmix::Channel> channel_;
    int maps_sent_ = 0, maps_registered_ = 0;
    std::vector<std::pair<pmi::Fetch, pmi::OnAnswer>> early_fetches_;
};

} // namespace yasmin::mpi
