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
    State(JobFacts facts, JobLinks links) : facts_(std::move(facts)), links_(std::move(links)) {
        add_world(std::move(facts_.layout));
    }

    void take(const Question& question) {
        require_host(question.host);
        std::visit([&](const auto& request) { this->serve(question, request); }, question.request);
    }
    void take(const Reply& reply) const {
        require_host(reply.host);
        links_.send(reply.host, encode(reply));
    }
    void take(NeedMap) {
        if (!std::exchange(first_map_sent_, true)) links_.broadcast(encode(worlds_.front()));
    }
    void take(const Rehearsed& report) { spawns_.take(report); }
    void take(const auto&) const { fail("a host sent what only the root may send"); }

    void rank_exited(RankId rank) {
        fences_.rank_exited(rank);
        judge(rank);
        if (const auto deserter = fences_.deserter()) blame(*deserter, true);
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

    pmi::OnAnswer answerer(const Question& question) const {
        return [this, host = question.host, ticket = question.ticket](const pmi::Answer& answer) {
            take(Reply{host, ticket, answer});
        };
    }

    /// Publish, Lookup and Unpublish.
    void serve(const Question& question, const auto& request) { names_.serve(request, answerer(question)); }

    void serve(const Question& question, const pmi::Fence& fence) {
        auto completed = fences_.arrive(question.host, fence);
        if (const auto deserter = fences_.deserter()) return blame(*deserter, true);
        if (!completed) return;
        const std::string release = encode(Release{fence.key, std::move(completed->data)});
        if (completed->hosts.size() > kFewHosts) return links_.broadcast(release);
        for (const int host : completed->hosts) links_.send(host, release);
    }

    void serve(const Question& question, const pmi::Fetch& fetch) {
        if (!pmi::exists(fetch.owner, worlds_)) return answerer(question)({false, "there is no such rank"});
        const std::vector<int>& hosts = worlds_[fetch.owner.world].layout.host_of_rank;
        links_.send(hosts[std::max(fetch.owner.rank, 0)], encode(question));
    }

    void serve(const Question& question, const pmi::Spawn& spawn) { spawns_.add(spawn, answerer(question)); }

    int admit_world(const pmi::Spawn& spawn, Started started) {
        facts_.host_names = std::move(started.host_names);
        pmi::WorldMap& map = add_world(std::move(started.layout));
        map.parent = spawn.parent;
        map.presets = spawn.presets;
        announce(map);
        return map.world;
    }

    void serve(const Question&, const pmi::Abort& abort) { end_job(abort.rank, abort.status, abort.deed); }

    /// The report of the rank's exit may be yet to come, and a status of its own says more than we can.
    void serve(const Question&, const pmi::Desertion& desertion) {
        deserters_[desertion.rank] |= desertion.awaited;
        if (fences_.has_exited(desertion.rank)) judge(desertion.rank);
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
                links_.send(host.first, encode(worlds_[world]));
        }
        links_.broadcast(encode(newest));
    }

    void judge(RankId rank) {
        const auto desertion = deserters_.find(rank);
        if (desertion == deserters_.end()) return;
        const bool awaited = desertion->second;
        if (awaited || (!facts_.keep_going && fences_.exited_count() < rank_count_)) blame(rank, awaited);
    }

    void blame(RankId rank, bool awaited) {
        end_job(
            rank, 1,
            awaited ? "exited while other ranks wait for it" : "exited without finalizing, while others run");
    }

    void end_job(RankId culprit, int status, const std::string& deed) {
        if (!std::exchange(ended_, true)) links_.end_job(culprit, status, deed);
    }

    /// Up to here, a message to each costs less than one to every host of a large job.
    static constexpr std::size_t kFewHosts = 4;

    JobFacts facts_;
    JobLinks links_;
    std::deque<pmi::WorldMap> worlds_;
    std::size_t rank_count_ = 0;
    bool first_map_sent_ = false;
    std::unordered_set<int> informed_; ///< hosts that have every map; filled at the first spawn
    Fences fences_{worlds_};
    NameService names_;
    SpawnQueue spawns_{links_, [this](const pmi::Spawn& spawn, Started started) {
                           return admit_world(spawn, std::move(started));
                       }};
    std::map<RankId, bool> deserters_; ///< whether others are known to wait for it
    bool ended_ = false;
};

Coordinator::Coordinator(JobFacts facts, JobLinks links)
    : state_(std::make_unique<State>(std::move(facts), std::move(links))) {}

Coordinator::~Coordinator() = default;

void Coordinator::receive(std::string_view message) {
    std::visit([this](const auto& content) { state_->take(content); }, decode(message));
}

void Coordinator::rank_exited(RankId rank) { state_->rank_exited(rank); }

void Coordinator::host_lost(int host, const std::string& reason) { state_->host_lost(host, reason); }

} // namespace yasmin::mpi
