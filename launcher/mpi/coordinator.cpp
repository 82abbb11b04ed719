#include "launcher/mpi/coordinator.hpp"

#include <unordered_set>

#include "base/error.hpp"
#include "launcher/mpi/fences.hpp"
#include "launcher/mpi/messages.hpp"
#include "launcher/mpi/name_service.hpp"
#include "launcher/mpi/spawn_queue.hpp"

namespace yasmin::mpi {

class Coordinator::State {
public:
    State(JobFacts facts, JobCallbacks callbacks)
        : facts_(std::move(facts)), callbacks_(std::move(callbacks)) {
        add_world(std::move(facts_.layout));
    }

    void take(const HostRequest& asked) {
        require_host(asked.host);
        std::visit([&](const auto& request) { this->serve(asked, request); }, asked.request);
    }
    void take(const Reply& reply) const {
        require_host(reply.host);
        callbacks_.send(reply.host, encode(reply));
    }
    void take(NeedMap) {
        if (!std::exchange(first_map_sent_, true)) callbacks_.broadcast(encode(worlds_.front()));
    }
    void take(const SpawnCheckResult& report) { spawns_.take(report); }
    void take(const auto&) const { fail("a host sent what only the root may send"); }

    void rank_exited(RankId rank) {
        fences_.rank_exited(rank);
        check_early_exit(rank);
        if (const auto exited_member = fences_.exited_member()) blame(*exited_member, true);
    }

    void host_lost(int host, const std::string& reason) { spawns_.take({host, reason}); }

private:
    void require_host(int host) const {
        if (host < 0 || host >= std::ssize(facts_.host_names))
            fail("a message names a host that has no rank");
    }

    pmi::WorldMap& add_world(Layout layout) {
        pmi::WorldMap& map = worlds_.emplace_back();
        map.world = static_cast<int>(worlds_.size()) - 1;
        map.layout = std::move(layout);
        std::unordered_set<int> seen;
        for (const int host : map.layout.host_of_rank) {
            if (seen.insert(host).second) map.hosts.emplace_back(host, facts_.host_names.at(host));
        }
        map.universe_size = std::max<int>(facts_.slots, map.layout.host_of_rank.size());
        rank_count_ += map.layout.host_of_rank.size();
        return map;
    }

    pmi::OnAnswer answerer(const HostRequest& asked) const {
        return [this, host = asked.host, request_id = asked.request_id](const pmi::Answer& answer) {
            take(Reply{host, request_id, answer});
        };
    }

    /// Publish, Lookup and Unpublish.
    void serve(const HostRequest& asked, const auto& request) { names_.serve(request, answerer(asked)); }

    void serve(const HostRequest& asked, const pmi::Fence& fence) {
        auto completed = fences_.arrive(asked.host, fence);
        if (const auto exited_member = fences_.exited_member()) return blame(*exited_member, true);
        if (!completed) return;
        const std::string complete = encode(FenceComplete{fence.key, std::move(completed->data)});
        if (completed->hosts.size() > kFewHosts) return callbacks_.broadcast(complete);
        for (const int host : completed->hosts) callbacks_.send(host, complete);
    }

    void serve(const HostRequest& asked, const pmi::Fetch& fetch) {
        if (!pmi::exists(fetch.owner, worlds_)) return answerer(asked)({false, "there is no such rank"});
        const std::vector<int>& hosts = worlds_[fetch.owner.world].layout.host_of_rank;
        callbacks_.send(hosts[std::max(fetch.owner.rank, 0)], encode(asked));
    }

    void serve(const HostRequest& asked, const pmi::Spawn& spawn) { spawns_.add(spawn, answerer(asked)); }

    int admit_world(const pmi::Spawn& spawn, Started started) {
        facts_.host_names = std::move(started.host_names);
        pmi::WorldMap& map = add_world(std::move(started.layout));
        map.parent = spawn.parent;
        map.presets = spawn.presets;
        announce(map);
        return map.world;
    }

    /// Also after a rank was blamed, since a job whose ranks are saving goes on after that.
    void serve(const HostRequest&, const pmi::Abort& abort) {
        if (!std::exchange(aborted_, true)) callbacks_.end_job(abort.rank, abort.status, abort.what);
    }

    /// The report of the rank's exit may be yet to come, and a status of its own says more than we can.
    void serve(const HostRequest&, const pmi::EarlyExit& early_exit) {
        early_exits_[early_exit.rank] |= early_exit.awaited;
        if (fences_.has_exited(early_exit.rank)) check_early_exit(early_exit.rank);
    }

    /// Ranks of different worlds may connect, so every host learns of every world, in order.
    void announce(const pmi::WorldMap& newest) {
        take(NeedMap{});
        if (informed_.empty()) {
            for (const auto& host : worlds_.front().hosts) informed_.insert(host.first);
        }
        for (const auto& host : newest.hosts) {
            if (!informed_.insert(host.first).second) continue;
            for (int world = 0; world < newest.world; ++world)
                callbacks_.send(host.first, encode(worlds_[world]));
        }
        callbacks_.broadcast(encode(newest));
    }

    void check_early_exit(RankId rank) {
        const auto early_exit = early_exits_.find(rank);
        if (early_exit == early_exits_.end()) return;
        const bool awaited = early_exit->second;
        if (awaited || (!facts_.keep_going && fences_.exited_count() < rank_count_)) blame(rank, awaited);
    }

    void blame(RankId rank, bool awaited) {
        if (aborted_ || std::exchange(blamed_, true)) return;
        callbacks_.end_job(
            rank, 1,
            awaited ? "exited while other ranks wait for it" : "exited without finalizing, while others run");
    }

    /// Up to here, a message to each costs less than one to every host of a large job.
    static constexpr std::size_t kFewHosts = 4;

    JobFacts facts_;
    JobCallbacks callbacks_;
    std::deque<pmi::WorldMap> worlds_;
    std::size_t rank_count_ = 0;
    bool first_map_sent_ = false;
    std::unordered_set<int> informed_; ///< hosts that have every map; filled at the first spawn
    Fences fences_{worlds_};
    NameService names_;
    SpawnQueue spawns_{callbacks_, [this](const pmi::Spawn& spawn, Started started) {
                           return admit_world(spawn, std::move(started));
                       }};
    std::map<RankId, bool> early_exits_; ///< whether others are known to wait for it
    bool aborted_ = false, blamed_ = false;
};

Coordinator::Coordinator(JobFacts facts, JobCallbacks callbacks)
    : state_(std::make_unique<State>(std::move(facts), std::move(callbacks))) {}

Coordinator::~Coordinator() = default;

void Coordinator::receive(std::string_view message) {
    std::visit([this](const auto& content) { state_->take(content); }, decode(message));
}

void Coordinator::rank_exited(RankId rank) { state_->rank_exited(rank); }

void Coordinator::host_lost(int host, const std::string& reason) { state_->host_lost(host, reason); }

} // namespace yasmin::mpi
