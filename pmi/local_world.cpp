#include "pmi/local_world.hpp"

#include "base/wire.hpp"

namespace yasmin::pmi {
namespace {

const std::string kProcessMapping = "PMI_process_mapping";
const std::string kParent = "spawner-jobid";

std::optional<std::string> entry(const std::unordered_map<std::string, std::string>& table,
                                 const std::string& key) {
    const auto found = table.find(key);
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

LocalWorld::LocalWorld(Identity identity, Ask ask, std::function<void()> need_map)
    : identity_(std::move(identity)),
      name_(world_name(identity_.job, identity_.world)),
      ask_(std::move(ask)),
      need_map_(std::move(need_map)) {
    std::string ranks;
    for (const int rank : identity_.local_ranks) ranks += (ranks.empty() ? "" : ",") + std::to_string(rank);
    host_attributes_["localRanksCount"] = std::to_string(identity_.local_ranks.size());
    if (ranks.size() < kMaxValue) host_attributes_["localRanks"] = ranks;
}

void LocalWorld::describe(const WorldMap& map) {
    if (std::exchange(described_, true)) return;
    if (auto mapping = process_mapping(nodes_of_ranks(map))) job_attributes_[kProcessMapping] = *mapping;
    if (map.parent) job_attributes_[kParent] = world_name(identity_.job, map.parent->world);
    job_attributes_["universeSize"] = std::to_string(map.universe_size);
    values_.insert(map.presets.begin(), map.presets.end());
    for (const auto& resume : std::exchange(awaiting_map_, {})) resume();
}

void LocalWorld::when_described(const Table& table, const std::string& key, OnValue done) {
    if (described_) return done(entry(table, key));
    awaiting_map_.emplace_back([&table, key, reply = std::move(done)] { reply(entry(table, key)); });
    need_map_();
}

void LocalWorld::get_parent(OnValue done) {
    if (identity_.world == 0) return done(std::nullopt);
    get_job_attribute(kParent, std::move(done));
}

void LocalWorld::get_job_attribute(const std::string& key, OnValue done) {
    when_described(job_attributes_, key, std::move(done));
}

bool LocalWorld::put(const std::string& key, const std::string& value) {
    if (key.size() > kMaxKey || value.size() > kMaxValue) return false;
    values_[key] = value;
    // Flux's PMI-2 library speaks PMI-1, and keeps host attributes under this prefix.
    if (!key.starts_with("local::")) wire::Writer{unshared_}(key, value);
    return true;
}

void LocalWorld::get(const std::string& key, int clients, OnValue done) {
    if (key == kProcessMapping) {
        if (clients > latest_mpi_client_) {
            latest_mpi_client_ = clients;
            check_missing_rank();
        }
        return get_job_attribute(key, std::move(done));
    }
    if (identity_.world == 0) return done(entry(values_, key));
    when_described(values_, key, std::move(done));
}

void LocalWorld::fence(int rank, std::function<void()> done) {
    if (!in_fence_.emplace(rank, std::move(done)).second) fail("it entered a fence twice");
    if (in_fence_.size() < identity_.local_ranks.size()) return check_stuck_waiters();
    Fence arrival{{FenceKey::Kind::kPmi, {{identity_.world, kEveryRank}}}, std::exchange(unshared_, {})};
    ask(std::move(arrival), [this](const Answer& answer) { complete_fence(answer.data); });
}

void LocalWorld::complete_fence(std::string_view entries) {
    for (wire::Reader reader(entries); !reader.rest().empty();) {
        std::string key, value;
        reader(key, value);
        values_[key] = std::move(value);
    }
    for (const auto& waiter : std::exchange(in_fence_, {})) waiter.second();
}

void LocalWorld::put_host_attribute(const std::string& key, const std::string& value) {
    host_attributes_[key] = value;
    while (auto waiter = awaiting_attribute_.extract(key)) waiter.mapped()(value);
}

void LocalWorld::get_host_attribute(const std::string& key, bool wait, OnValue done) {
    const auto value = entry(host_attributes_, key);
    if (value || !wait) return done(value);
    awaiting_attribute_.emplace(key, std::move(done));
    check_stuck_waiters();
}

void LocalWorld::rank_exited(int rank, int clients) {
    exited_.insert(rank);
    check_stuck_waiters();
    if (fewest_clients_ && fewest_clients_->first <= clients) return;
    fewest_clients_ = {clients, rank};
    check_missing_rank();
}

/// MPICH asks for the process mapping in MPI_Init. From release 5 on, it then waits for the host's other
/// ranks in shared memory, and not at a fence.
void LocalWorld::check_missing_rank() const {
    if (fewest_clients_ && fewest_clients_->first < latest_mpi_client_)
        ask(EarlyExit{{identity_.world, fewest_clients_->second}, true});
}

void LocalWorld::check_stuck_waiters() {
    if (awaiting_attribute_.size() + in_fence_.size() + exited_.size() >= identity_.local_ranks.size()) {
        for (const auto& waiter : std::exchange(awaiting_attribute_, {})) waiter.second(std::nullopt);
    }
    if (in_fence_.empty()) return;
    for (const int rank : exited_) {
        if (!in_fence_.contains(rank)) return ask(EarlyExit{{identity_.world, rank}, true});
    }
}

} // namespace yasmin::pmi
