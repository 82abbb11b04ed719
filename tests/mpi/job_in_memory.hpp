#pragma once

#include <fmt/core.h>

#include "launcher/mpi/coordinator.hpp"
#include "launcher/mpi/pending_requests.hpp"
#include "pmi/session.hpp"

namespace yasmin::pmi {

/// A job in memory. Messages between hosts and the root are delivered at once.
class JobInMemory {
public:
    explicit JobInMemory(const std::vector<int>& host_of_rank, bool keep_going = false) {
        const int size = std::ssize(host_of_rank);
        std::map<int, std::vector<int>> ranks_of_host;
        for (int rank = 0; rank < size; ++rank) ranks_of_host[host_of_rank[rank]].push_back(rank);
        const std::vector<std::string> names(ranks_of_host.rbegin()->first + 1, "node");
        mpi::JobCallbacks callbacks;
        callbacks.send = [this](int host, const std::string& message) {
            count(message), deliver(host, message);
        };
        callbacks.broadcast = [this](const std::string& message) {
            count(message);
            for (const auto& host : hosts_) deliver(host.first, message);
        };
        callbacks.end_job = [this](RankId rank, int status, const std::string& what) {
            endings.push_back(fmt::format("{} {} {}", rank.rank, status, what));
        };
        callbacks.plan_world = [this](RankId, const std::vector<SpawnedProgram>& programs) {
            spawned = programs;
            return std::vector<mpi::HostShare>{{0, "node"}};
        };
        callbacks.start_world = [names] { return mpi::Started{{{0}, {1}}, names}; };
        callbacks.drop_world = [this] { spawned.clear(); };
        callbacks.tell = [this](RankId rank, const std::string& what) {
            told.push_back(fmt::format("{} {}", rank.rank, what));
        };
        root_.emplace(mpi::JobFacts{names, {host_of_rank, {size}}, 16, keep_going}, callbacks);

        for (const auto& [host, ranks] : ranks_of_host) hosts_.try_emplace(host, *this, host, size, ranks);
        replies_.resize(size);
        for (int rank = 0; rank < size; ++rank) {
            sessions_.emplace_back(hosts_.at(host_of_rank[rank]).world, rank, 0,
                                   [this, rank](std::string_view bytes) { replies_[rank] += bytes; });
        }
    }

    std::string say(int rank, std::string_view bytes) {
        sessions_[rank].receive(bytes);
        return heard(rank);
    }
    std::string heard(int rank) { return std::exchange(replies_[rank], {}); }

    /// Speaks PMI-2, and gives the reply without its length.
    std::string say2(int rank, const std::string& body) {
        return say(rank, fmt::format("{:<6}{}", body.size(), body)).erase(0, 6);
    }
    void init(int version) {
        for (int rank = 0; rank < std::ssize(sessions_); ++rank) {
            say(rank, fmt::format("cmd=init pmi_version={} pmi_subversion=0\n", version));
        }
    }
    void exit(int rank) {
        sessions_[rank].rank_exited();
        root_->rank_exited({0, rank});
    }
    /// Host 0, where spawned ranks go, reports on its share.
    void report_spawn_check(const std::string& error) {
        to_root(mpi::encode(mpi::SpawnCheckResult{0, error}));
    }
    void to_root(const std::string& message) { count(message), root_->receive(message); }

    bool answers_spawn_checks = true;
    std::vector<std::string> endings, told;
    std::vector<SpawnedProgram> spawned;
    std::size_t root_messages = 0, root_bytes = 0;

private:
    struct Host {
        Host(JobInMemory& job, int index, int size, const std::vector<int>& ranks)
            : requests(index, [&job](const std::string& message) { job.to_root(message); }),
              world(
                  {"j", 0, size, ranks},
                  [this](Request request, OnAnswer done) {
                      requests.ask(std::move(request), std::move(done));
                  },
                  [&job] { job.to_root(mpi::encode(mpi::NeedMap{})); }) {}
        mpi::PendingRequests requests;
        LocalWorld world;
    };

    void count(const std::string& message) { ++root_messages, root_bytes += message.size(); }
    void deliver(int index, const std::string& bytes) {
        Host& host = hosts_.at(index);
        const mpi::Message message = mpi::decode(bytes);
        if (const auto* reply = std::get_if<mpi::Reply>(&message)) host.requests.take(*reply);
        if (const auto* complete = std::get_if<mpi::FenceComplete>(&message)) host.requests.take(*complete);
        if (const auto* map = std::get_if<WorldMap>(&message)) host.world.describe(*map);
        if (std::holds_alternative<mpi::SpawnCheck>(message) && answers_spawn_checks) report_spawn_check("");
    }

    std::optional<mpi::Coordinator> root_;
    std::map<int, Host> hosts_;
    std::deque<Session> sessions_;
    std::vector<std::string> replies_;
};

} // namespace yasmin::pmi
