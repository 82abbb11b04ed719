#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "pmi/requests.hpp"

namespace yasmin::pmi {

/// The limits that clients are told, each counting a string's final null.
constexpr std::size_t kMaxWorldName = 256, kMaxKey = 64, kMaxValue = 1024;

/// What one world's PMI-1 and PMI-2 clients on one host share: keys, attributes and fences. Does no I/O.
class LocalWorld {
public:
    struct Identity {
        std::string job;
        int world = 0;
        int size = 0;
        std::vector<int> local_ranks;
    };
    using OnValue = std::function<void(const std::optional<std::string>&)>;

    /// `need_map` asks for a call of `describe`.
    LocalWorld(Identity identity, Ask ask, std::function<void()> need_map);

    const Identity& identity() const { return identity_; }
    const std::string& name() const { return name_; }
    void ask(Request request, OnAnswer done = {}) const { ask_(std::move(request), std::move(done)); }

    void describe(const WorldMap& map);
    /// The name of the world that spawned this one.
    void get_parent(OnValue done);
    void get_job_attribute(const std::string& key, OnValue done);

    /// Other hosts see the value after the next fence. False if the key or the value is too long.
    bool put(const std::string& key, const std::string& value);
    /// `clients` is how many the asking rank has had, as a script may run one program after another.
    void get(const std::string& key, int clients, OnValue done);
    /// Throws if the rank is in a fence already.
    void fence(int rank, std::function<void()> done);

    void put_host_attribute(const std::string& key, const std::string& value);
    /// With `wait`, gives up only when no rank is left that could set it.
    void get_host_attribute(const std::string& key, bool wait, OnValue done);

    void rank_exited(int rank, int clients);

private:
    using Table = std::unordered_map<std::string, std::string>;

    /// Calls back with the entry as it stands once the world has been described.
    void when_described(const Table& table, const std::string& key, OnValue done);
    void complete_fence(std::string_view entries);
    void check_stuck_waiters();
    void check_missing_rank() const;

    Identity identity_;
    std::string name_;
    Ask ask_;
    std::function<void()> need_map_;

    bool described_ = false;
    std::vector<std::function<void()>> awaiting_map_;
    Table job_attributes_, host_attributes_, values_;
    std::multimap<std::string, OnValue> awaiting_attribute_;

    std::string unshared_; ///< the puts since the last fence, encoded
    std::map<int, std::function<void()>> in_fence_;
    std::set<int> exited_;
    std::optional<std::pair<int, int>> fewest_clients_; ///< of a rank that has exited, and that rank
    int latest_mpi_client_ = 0;
};

} // namespace yasmin::pmi
