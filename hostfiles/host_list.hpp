#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "hostfiles/name_index.hpp"

namespace yasmin {

constexpr int kMaxHosts = 1'000'000;
constexpr int kMaxRanks = 16'000'000;

struct Host {
    std::string name;                     ///< As first written; an IPv6 address has no brackets.
    int slots = 1;                        ///< Over all of the host's lines.
    bool counted = false;                 ///< False for a host that is named once, with no count.
    int max_slots = 0;                    ///< 0: no limit.
    std::string user;                     ///< Empty: as ssh would choose.
    int port = 0;                         ///< 0: as ssh would choose.
    std::vector<std::string> interfaces;  ///< For the runtime's traffic.
    std::string directory;                ///< Replaces the caller's working directory.
    std::vector<std::string> environment; ///< NAME=VALUE.
    int cores = 0;                        ///< If its slots were counted from them. Only the planner needs it.

    void fields(auto& visit) {
        visit(name, slots, counted, max_slots, user, port, interfaces, directory, environment);
    }
};

/// Lines or entries in a row that name the same host.
struct Mention {
    int host = 0;  ///< Its place in the list.
    int slots = 0; ///< What they add up to.
    int lines = 1;
};

/// Hosts in the order of their first mention. Names that differ only in case are one host.
class HostList {
public:
    /// A host that is already listed gains the slots. Throws if the two mentions contradict
    /// each other, or if the list passes kMaxHosts or kMaxRanks. Returns the host's place.
    int add(Host host);
    /// The same, but a host that is already listed is replaced.
    void put(Host host);

    /// Removes every host that `unwanted` has a match for.
    void remove(const HostList& unwanted);
    void remove_if(const std::function<bool(const Host&)>& is_unwanted);

    /// Null if the name is not listed.
    const Host* find(std::string_view name) const;
    /// The same, but "node1" and "node1.example.net" match each other.
    const Host* match(std::string_view name) const;

    /// The order in which hosts were named, repeats included: "b,a,b" has three.
    const std::vector<Mention>& mentions() const { return mentions_; }
    void set_mentions(std::vector<Mention> mentions) { mentions_ = std::move(mentions); }

    void reserve(std::size_t hosts) {
        hosts_.reserve(hosts);
        mentions_.reserve(hosts);
    }

    /// Leaves the list empty.
    std::vector<Host> release() { return std::exchange(*this, {}).hosts_; }

    bool empty() const { return hosts_.empty(); }
    std::size_t size() const { return hosts_.size(); }
    int slots() const { return slots_; }
    /// `host` must be this list's own.
    int place_of(const Host& host) const { return static_cast<int>(&host - hosts_.data()); }
    const Host& operator[](std::size_t index) const { return hosts_[index]; }
    auto begin() const { return hosts_.begin(); }
    auto end() const { return hosts_.end(); }

private:
    Host& entry(const std::string& name);
    const Host* find_by_short_name(std::string_view label) const;
    void count_slots(int change);
    void record(Mention mention);

    std::vector<Host> hosts_;
    std::vector<Mention> mentions_;
    NameIndex by_name_, by_short_name_;
    int slots_ = 0;
};

} // namespace yasmin
