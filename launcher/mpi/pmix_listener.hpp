#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launcher/mpi/loopback.hpp"
#include "pmi/pmix/channel.hpp"

namespace yasmin::mpi {

/// Offers PMIx to a host's ranks for the price of a listening socket. The first connection starts
/// pmix-server, which gets every connection that comes from this user.
class PmixListener {
public:
    struct Context {
        EventLoop& loop;
        std::string job;
        int host;
        const std::deque<pmi::WorldMap>& maps;
        pmi::Ask ask;
        std::function<void()> need_map;
    };

    explicit PmixListener(Context context);

    /// Tells the server to leave, and admits nobody any more.
    void close();

    /// Appends what leads a rank's PMIx library here.
    void open_rank(pmi::RankId rank, int local_size, std::vector<std::string>& environment);
    void rank_exited(pmi::RankId rank);
    bool never_joined(pmi::RankId exited) const { return ranks_.at(exited) == Stage::kNeverJoined; }
    bool has_finalized(pmi::RankId rank) const { return ranks_.at(rank) == Stage::kFinalized; }

    /// Call when `maps` has grown.
    void share_maps();
    void fetch(const pmi::Fetch& request, pmi::OnAnswer done);

private:
    enum class Stage { kStarted, kJoined, kFinalized, kNeverJoined, kLeft };

    void on_connection();
    void start_server();
    void take(pmi::pmix::Message& message);
    void give_up(const std::string& reason);
    /// Clients wait at the socket until the server knows every world that has ranks here.
    void update_watch();
    void check_missing_ranks(int world);

    Context context_;
    LoopbackListener listener_;
    FdWatch watch_;
    int cpus_;
    std::map<pmi::RankId, Stage> ranks_;

    Fd handoff_, server_log_;
    std::optional<pmi::pmix::Channel> channel_;
    int maps_sent_ = 0, maps_registered_ = 0;
    std::vector<std::pair<pmi::Fetch, pmi::OnAnswer>> early_fetches_;
};

} // namespace yasmin::mpi
