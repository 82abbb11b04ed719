#include "launcher/mpi/pmix_service.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/exit_status.hpp"
#include "base/log.hpp"
#include "base/mapping.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/placement/affinity.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::mpi {
namespace {

using pmi::RankId;
namespace pmix = pmi::pmix;

/// The agent may itself run under a PMIx launcher, whose settings are not for our server.
std::vector<std::string> server_environment() {
    std::vector<std::string> variables = current_environment();
    std::erase_if(variables, [](const std::string& variable) { return variable.starts_with("PMIX_"); });
    return variables;
}

} // namespace

PmixService::PmixService(Context context)
    : context_(std::move(context)), cpus_(static_cast<int>(allowed_cpus().size())) {}

void PmixService::close() {
    if (channel_) channel_->close();
}

void PmixService::open_rank(RankId rank, int local_size, std::vector<std::string>& environment) {
    ranks_[rank] = {};
    // What PMIx_server_setup_fork would set. Each generation of clients reads its own name for the address.
    for (const char* generation : {"41", "4", "3", "21"}) {
        environment.push_back(fmt::format("PMIX_SERVER_URI{}={}.0;tcp4://127.0.0.1:{}", generation,
                                          pmix::kServerName, context_.port));
    }
    environment.insert(environment.end(),
                       {"PMIX_NAMESPACE=" + pmi::world_name(context_.job, rank.world),
                        fmt::format("PMIX_RANK={}", rank.rank), "PMIX_SECURITY_MODE=native",
                        "PMIX_GDS_MODULE=hash", "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC"});
    // Without this, Open MPI 4 takes a launcher that it does not know for none, and runs each rank alone.
    environment.emplace_back("OMPI_MCA_schizo=ompi");
    if (local_size > cpus_) environment.emplace_back("OMPI_MCA_mpi_oversubscribe=1");
}

void PmixService::rank_exited(RankId rank) {
    Rank& state = ranks_[rank];
    state.exited = true;
    if (state.stage == Stage::kJoined) context_.ask(pmi::EarlyExit{rank, false}, {});
    if (state.stage != Stage::kFinalized) state.stage = Stage::kLeft;
    if (channel_) check_missing_ranks(rank.world);
}

/// The library does not tell who waits at a fence, but every MPI library starts with one.
void PmixService::check_missing_ranks(int world) {
    auto absent = ranks_.end();
    int latest_client = 0;
    for (auto at = ranks_.lower_bound({world, 0}); at != ranks_.end() && at->first.world == world; ++at) {
        const Rank& rank = at->second;
        if (rank.exited && (absent == ranks_.end() || rank.clients < absent->second.clients)) absent = at;
        if (rank.stage == Stage::kJoined) latest_client = std::max(latest_client, rank.clients);
    }
    if (absent != ranks_.end() && absent->second.clients < latest_client)
        context_.ask(pmi::EarlyExit{absent->first, true}, {});
}

void PmixService::share_maps() {
    while (channel_ && maps_sent_ < std::ssize(context_.maps)) channel_->send(context_.maps[maps_sent_++]);
}

void PmixService::fetch(const pmi::Fetch& request, pmi::OnAnswer done) {
    if (request.owner.world >= maps_registered_)
        return void(early_fetches_.emplace_back(request, std::move(done)));
    channel_->ask([&](int request_id) { return pmix::Asked{request_id, request}; }, std::move(done));
}

void PmixService::admit(Fd connection) {
    if (failed_ || ranks_.empty()) return;
    waiting_clients_.push_back(std::move(connection));
    try {
        if (!channel_) start_server();
        hand_over_clients();
    } catch (const Error& error) {
        give_up(error.what());
    }
}

void PmixService::hand_over_clients() {
    if (ranks_.rbegin()->first.world >= maps_registered_) return;
    for (const Fd& client : std::exchange(waiting_clients_, {})) {
        const int fd = client.get();
        send_with_fds(handoff_.get(), "k", {&fd, 1});
    }
}

void PmixService::start_server() {
    if (::access(installed(kPmixServer).c_str(), F_OK) != 0)
        fail(
            "this Yasmin was built without PMIx; build it with PMIx 4.2 or later, or use the MPI's own "
            "mpirun");
    context_.need_map();
    auto [channel, their_channel] = make_socket_pair();
    auto [handoff, their_handoff] = make_socket_pair(SOCK_SEQPACKET);
    server_log_ = make_memory_file("pmix-server", 0);
    Process server({{installed(kPmixServer), context_.job, std::to_string(context_.host)},
                    server_environment(),
                    their_channel.get(),
                    their_handoff.get(),
                    server_log_.get(),
                    true});
    log::info("the PMIx server is process {}", server.pid());
    server.release(); // the agent reaps all its children
    handoff_ = std::move(handoff);
    channel_.emplace(
        context_.loop, std::move(channel), [this](pmix::Message& message) { take(message); },
        [this] {
            const std::string said = read_file(fmt::format("/proc/self/fd/{}", server_log_.get()));
            give_up(said.empty() ? "its server has died" : std::string(trimmed(said)));
        });
    share_maps();
}

void PmixService::take(pmix::Message& message) {
    if (auto* asked = std::get_if<pmix::Asked>(&message)) {
        context_.ask(std::move(asked->request), channel_->answerer(asked->request_id));
    } else if (const auto* joined = std::get_if<pmix::Joined>(&message)) {
        Rank& rank = ranks_[joined->rank];
        if (!rank.exited && std::exchange(rank.stage, Stage::kJoined) != Stage::kJoined) ++rank.clients;
        check_missing_ranks(joined->rank.world);
    } else if (const auto* finalized = std::get_if<pmix::Finalized>(&message)) {
        ranks_[finalized->rank].stage = Stage::kFinalized;
        channel_->answerer(finalized->request_id)({});
    } else {
        ++maps_registered_;
        hand_over_clients();
        for (auto& early : std::exchange(early_fetches_, {})) fetch(early.first, std::move(early.second));
    }
}

void PmixService::give_up(const std::string& reason) {
    failed_ = true;
    context_.ask(pmi::Abort{ranks_.begin()->first, kOwnFailure, "cannot be served PMIx: " + reason}, {});
}

} // namespace yasmin::mpi
