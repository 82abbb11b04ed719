#include "launcher/mpi/host_service.hpp"

#include "base/error.hpp"
#include "base/exit_status.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/mpi/client_port.hpp"
#include "launcher/mpi/mpich_files.hpp"
#include "launcher/mpi/pending_requests.hpp"
#include "launcher/mpi/pmi_socket.hpp"
#include "launcher/mpi/pmix_service.hpp"
#include "pmi/rank_socket.h"

namespace yasmin::mpi {

class HostService::State {
public:
    State(EventLoop& loop, std::string job, int host, SendToRoot send, CheckSpawn check_spawn)
        : loop_(loop),
          job_(std::move(job)),
          host_(host),
          send_(std::move(send)),
          check_spawn_(std::move(check_spawn)),
          requests_(host, send_),
          port_(loop, port_callbacks()),
          pmix_({loop, job_, host, port_.number(), maps_, asker(), [this] { need_map(); }}) {}

    void add_world(int world, int size, std::vector<int> local_ranks) {
        pmi::LocalWorld::Identity identity{job_, world, size, std::move(local_ranks)};
        auto& added =
            worlds_.try_emplace(world, std::move(identity), asker(), [this] { need_map(); }).first->second;
        if (world < std::ssize(maps_)) added.describe(maps_[world]);
    }

    RankAccess open_rank(RankId rank, int program) {
        pmi::LocalWorld& world = worlds_.at(rank.world);
        auto [ours, theirs] = make_socket_pair();
        sockets_.try_emplace(rank, loop_, std::move(ours), world, rank.rank, program);
        const int id = rank.world == 0 ? rank.rank : next_spawned_id_++;
        ranks_by_id_[id] = rank;
        bind_local(theirs, fmt::format(RANK_SOCKET_PREFIX "{}-{}-{}", port_.number(), id, random_hex(8)));
        RankAccess access{
            std::move(theirs),
            {fmt::format("PMI_FD={}", RANK_SOCKET_FD), fmt::format("PMI_RANK={}", rank.rank),
             fmt::format("PMI_SIZE={}", world.identity().size),
             fmt::format("PMI_PORT=" RANK_PORT_PREFIX "{}", port_.number()), fmt::format("PMI_ID={}", id)}};
        // MPICH 5 refuses to choose between PMI and PMIx. Told to take PMI-1, a build without it takes what
        // it has. This is the weakest of the setting's names, so a user's MPIR_CVAR_PMI_VERSION wins.
        access.environment.emplace_back("MPICH_PMI_VERSION=1");
        if (rank.world > 0) access.environment.emplace_back("PMI_SPAWNED=1");
        pmix_.open_rank(rank, std::ssize(world.identity().local_ranks), access.environment);
        return access;
    }

    void rank_exited(RankId rank) {
        const auto socket = sockets_.find(rank);
        if (socket == sockets_.end()) return;
        socket->second.rank_exited();
        pmix_.rank_exited(rank);
        if (!has_finalized(rank) && (socket->second.session().used() || !pmix_.never_joined(rank)))
            unfinalized_worlds_.insert(rank.world);
        // MPI_Comm_spawn does not return before the new ranks have called MPI_Init.
        if (rank.world > 0 && !socket->second.session().used() && pmix_.never_joined(rank)) {
            requests_.ask(pmi::EarlyExit{rank, true}, {});
        }
    }

    bool has_finalized(RankId exited) const {
        const pmi::Session& session = sockets_.at(exited).session();
        if (session.is_open()) return false;
        return pmix_.never_joined(exited) ? session.used() : pmix_.has_finalized(exited);
    }

    void finish() {
        port_.close();
        pmix_.close();
        for (const int world : std::exchange(unfinalized_worlds_, {}))
            remove_mpich_files(worlds_.at(world).name());
    }

    void take(const Reply& reply) { requests_.take(reply); }
    void take(FenceComplete& complete) { requests_.take(std::move(complete)); }
    void take(const HostRequest& asked) {
        const auto* fetch = std::get_if<pmi::Fetch>(&asked.request);
        if (!fetch) fail("the root asked what no host can answer");
        pmix_.fetch(*fetch,
                    [this, host = asked.host, request_id = asked.request_id](const pmi::Answer& answer) {
                        send_(encode(Reply{host, request_id, answer}));
                    });
    }
    void take(const SpawnCheck& check) {
        SpawnCheckResult report{host_};
        try {
            check_spawn_(check.job_plan, check.host_plan);
        } catch (const Error& error) {
            report.error = error.what();
        }
        send_(encode(report));
    }
    void take(NeedMap) const { fail("the root sent what only a host may send"); }
    void take(const SpawnCheckResult&) const { take(NeedMap{}); }

    /// A host that joins late may see a map out of turn, and gets that one again.
    void take(pmi::WorldMap& map) {
        if (map.world != std::ssize(maps_)) return;
        const pmi::WorldMap& kept = maps_.emplace_back(std::move(map));
        const auto local = worlds_.find(kept.world);
        if (local != worlds_.end()) local->second.describe(kept);
        pmix_.share_maps();
    }

private:
    pmi::Ask asker() {
        return [this](pmi::Request request, pmi::OnAnswer done) {
            requests_.ask(std::move(request), std::move(done));
        };
    }

    ClientPort::Callbacks port_callbacks() {
        return {[this](Fd connection, const pmi::PortGreeting& greeting) {
                    admit(std::move(connection), greeting);
                },
                [this](Fd connection) { pmix_.admit(std::move(connection)); },
                [this](const std::string& reason) {
                    if (sockets_.empty()) return;
                    requests_.ask(
                        pmi::Abort{sockets_.begin()->first, kOwnFailure, "cannot be served: " + reason}, {});
                }};
    }

    void admit(Fd connection, const pmi::PortGreeting& greeting) {
        const auto rank = ranks_by_id_.find(greeting.id().value_or(-1));
        if (rank == ranks_by_id_.end()) return;
        PmiSocket& socket = sockets_.at(rank->second);
        if (socket.is_free() && !pmix_.is_joined(rank->second)) {
            if (!greeting.only_asks()) socket.attach(std::move(connection), greeting);
            return;
        }
        const std::string refusal = greeting.refusal();
        ::send(connection.get(), refusal.data(), refusal.size(), MSG_NOSIGNAL);
    }

    void need_map() {
        if (maps_.empty() && !std::exchange(map_requested_, true)) send_(encode(NeedMap{}));
    }

    EventLoop& loop_;
    std::string job_;
    int host_;
    SendToRoot send_;
    CheckSpawn check_spawn_;
    PendingRequests requests_;
    bool map_requested_ = false;
    std::deque<pmi::WorldMap> maps_;
    std::map<int, pmi::LocalWorld> worlds_;
    std::map<RankId, PmiSocket> sockets_;
    std::map<int, RankId> ranks_by_id_; ///< PMI_ID is the rank in the first world, as under Hydra
    int next_spawned_id_ = 1 << 30;
    std::set<int> unfinalized_worlds_;
    ClientPort port_;
    PmixService pmix_;
};

HostService::HostService(EventLoop& loop, std::string job, int host, SendToRoot send, CheckSpawn check_spawn)
    : state_(std::make_unique<State>(loop, std::move(job), host, std::move(send), std::move(check_spawn))) {}

HostService::~HostService() = default;

void HostService::add_world(int world, int size, std::vector<int> local_ranks) {
    state_->add_world(world, size, std::move(local_ranks));
}

RankAccess HostService::open_rank(RankId rank, int program) { return state_->open_rank(rank, program); }

void HostService::rank_exited(RankId rank) { state_->rank_exited(rank); }

bool HostService::has_finalized(RankId exited) const { return state_->has_finalized(exited); }

void HostService::finish() { state_->finish(); }

void HostService::receive(std::string_view message) {
    Message decoded = decode(message);
    std::visit([this](auto& content) { state_->take(content); }, decoded);
}

} // namespace yasmin::mpi
