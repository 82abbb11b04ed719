#include "launcher/plan/aliases.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// By the alias in lower case, the host that it stands for.
using Renaming = std::unordered_map<std::string, const Host*>;

HostList merged(const Options& options, const HostList& hosts, const Renaming& renaming) {
    const bool has_order = !hosts.mentions().empty();
    const bool slots_are_per_host =
        !has_order && (options.slots_per_host || options.placement.ranks_per_object);
    HostList result;
    std::vector<int> places;
    std::vector<Mention> order = hosts.mentions();
    for (const Host& listed : hosts) {
        Host host = listed;
        if (const auto alias = renaming.find(lowercase(host.name)); alias != renaming.end()) {
            host.name = alias->second->name;
            host.user = alias->second->user;
            host.port = alias->second->port;
        }
        if (const Host* earlier = result.find(host.name)) {
            if (slots_are_per_host || host.cores || earlier->cores) {
                host.slots = std::max(host.slots - earlier->slots, 0);
                host.max_slots = std::max(host.max_slots - earlier->max_slots, 0);
            }
            if (!earlier->max_slots != !listed.max_slots) { // a limit on one name alone limits nothing
                Host unlimited = *earlier;
                unlimited.max_slots = host.max_slots = 0;
                result.put(std::move(unlimited));
            }
        }
        try {
            places.push_back(result.add(host));
        } catch (const Error& error) {
            fail("{} is another name of {}, so {}", listed.name, host.name, error.what());
        }
        if (!has_order && !options.placement.across_hosts)
            order.push_back({hosts.place_of(listed), host.slots});
    }
    for (Mention& mention : order) mention.host = places[mention.host];
    result.set_mentions(std::move(order));
    return result;
}

/// Lines name their hosts outright from here on, since "+n2" would now be another.
void rename_in_rankfile(Rankfile& file, const Plan& plan, const Renaming& renaming) {
    file.hosts = {};
    file.lines.resize(plan.job.size);
    for (const HostPlan& share : plan.hosts) {
        const auto alias = renaming.find(lowercase(share.host.name));
        const int place =
            file.hosts.add({.name = (alias == renaming.end() ? share.host : *alias->second).name});
        for (const int rank : share.ranks) {
            file.lines[rank].host = place;
            file.lines[rank].relative = false;
        }
    }
}

} // namespace

AvailableHosts merge_aliases(const Options& options, AvailableHosts available, const Plan& plan,
                             const std::vector<Alias>& aliases) {
    Renaming renaming;
    for (const Alias& alias : aliases)
        renaming[lowercase(plan.hosts.at(alias.host).host.name)] = &plan.hosts.at(alias.same_as).host;
    available.shared = merged(options, available.shared, renaming);
    for (std::optional<HostList>& own : available.own) {
        if (own) own = merged(options, *own, renaming);
    }
    if (available.rankfile) rename_in_rankfile(*available.rankfile, plan, renaming);
    return available;
}

} // namespace yasmin
