// The order in which ranks take the slots of a list of hosts.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"
#include "hostfiles/host_list.hpp"

namespace yasmin {

/// What a host has been given so far.
struct HostLoad {
    int ranks = 0;
    long cores = 0;
};

/// Every host of every list, once; the shared ones first.
class HostTable {
public:
    explicit HostTable(const HostList& shared) : loads(shared.size()), shared_(shared) {
        for (const Host& host : shared) hosts.push_back(&host);
    }

    int number_of(const Host& host) {
        if (const Host* shared = shared_.find(host.name)) return shared_.place_of(*shared);
        const auto [place, is_new] =
            others_.try_emplace(lowercase(host.name), static_cast<int>(hosts.size()));
        if (is_new) {
            hosts.push_back(&host);
            loads.emplace_back();
        }
        return place->second;
    }

    std::vector<const Host*> hosts;
    std::vector<HostLoad> loads;

private:
    const HostList& shared_;
    std::unordered_map<std::string, int> others_;
};

/// Walks one list again and again. After lap L a host has L times its slots, up to its limit.
class HostWalk {
public:
    /// `width` is a rank's cores, if the job's programs differ in that, and otherwise 0.
    HostWalk(const HostList& hosts, HostTable& table, bool across_hosts, int width)
        : table_(table), across_hosts_(across_hosts), width_(width) {
        entries_.reserve(hosts.size());
        const auto add = [&](const Host& host, int filled) {
            entries_.push_back(
                {table.number_of(host), host.slots, filled, host.max_slots, width ? host.cores : 0});
        };
        // The slots may have changed since a host was mentioned: its last mention gets what is left.
        std::vector<int> filled(hosts.size());
        std::vector<const Mention*> last(hosts.size());
        for (const Mention& mention : hosts.mentions()) last[mention.host] = &mention;
        for (const Mention& mention : hosts.mentions()) {
            const Host& host = hosts[mention.host];
            filled[mention.host] = std::min(filled[mention.host] + mention.slots, host.slots);
            add(host, last[mention.host] == &mention ? host.slots : filled[mention.host]);
        }
        for (const Host& host : hosts) {
            if (!last[hosts.place_of(host)]) add(host, host.slots);
        }
    }

    /// The host table's number of the next rank's host, or nothing once all are at their limits.
    std::optional<int> next() {
        for (;; ++place_) {
            if (place_ == round_.size() && !start_round()) return std::nullopt;
            const Entry& entry = round_[place_];
            if (!has_room(entry, lap_)) continue;
            place_ += across_hosts_;
            ++table_.loads[entry.host].ranks;
            table_.loads[entry.host].cores += std::min(width_, entry.cores);
            return entry.host;
        }
    }

    /// Narrower ranks may fit on a host that has been passed.
    void set_width(int width) {
        if (std::exchange(width_, width) <= width) return;
        round_.clear();
        place_ = lap_ = 0;
    }

private:
    struct Entry {
        int host, slots;
        int filled; ///< How many of the host's slots this entry and those before it stand for.
        int limit;
        int cores; ///< Unless 0, these count in place of the slots.
    };

    bool has_room(const Entry& entry, long lap) const {
        const HostLoad& load = table_.loads[entry.host];
        if (entry.limit && load.ranks >= entry.limit) return false;
        if (entry.cores) return load.cores + std::min(width_, entry.cores) <= entry.cores * lap;
        return load.ranks < entry.slots * (lap - 1) + entry.filled;
    }

    /// Drops the hosts that are full, so that the walk costs no more than the ranks that it places.
    bool start_round() {
        place_ = 0;
        std::erase_if(round_, [this](const Entry& entry) { return !has_room(entry, lap_); });
        if (!round_.empty()) return true;
        std::erase_if(entries_, [this](const Entry& entry) { return !has_room(entry, kMaxRanks + 1L); });
        round_ = entries_;
        ++lap_;
        return !round_.empty();
    }

    HostTable& table_;
    bool across_hosts_;
    int width_;
    std::vector<Entry> entries_, round_;
    std::size_t place_ = 0;
    long lap_ = 0;
};

} // namespace yasmin
