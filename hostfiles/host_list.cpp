#include "hostfiles/host_list.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

/// The first label of a domain name. Empty for an address, and for a name that has only one.
std::string_view short_name(std::string_view name) {
    const std::size_t dot = name.find('.');
    if (dot == name.npos || is_digits(name.substr(0, dot))) return {};
    return name.substr(0, dot);
}

template <class Value>
void reconcile(Value& kept, Value& added, const Host& host, std::string_view what) {
    if (added == Value{}) return;
    if (kept != Value{} && kept != added) fail("{} is listed twice, with different {}", host.name, what);
    kept = std::move(added);
}

void check_limit(const Host& host) {
    if (host.max_slots && host.slots > host.max_slots) {
        fail("{} has {} slots, more than its max_slots of {}", host.name, host.slots, host.max_slots);
    }
}

} // namespace

/// A new entry has no name yet, and no slots.
Host& HostList::entry(const std::string& name) {
    if (const Host* listed = find(name)) return hosts_[listed - hosts_.data()];
    if (hosts_.size() == kMaxHosts) fail("more than {} hosts, which is the limit", kMaxHosts);
    const std::string_view label = short_name(name);
    if (!label.empty() && !find_by_short_name(label)) by_short_name_.insert(label, hosts_.size());
    by_name_.insert(name, hosts_.size());
    return hosts_.emplace_back(Host{.slots = 0});
}

void HostList::count_slots(int change) {
    if (change > kMaxRanks - slots_) fail("more than {} slots, which is the limit", kMaxRanks);
    slots_ += change;
}

void HostList::record(Mention mention) {
    if (mentions_.empty() || mentions_.back().host != mention.host) return mentions_.push_back(mention);
    mentions_.back().slots += mention.slots;
    mentions_.back().lines += mention.lines;
}

int HostList::add(Host host) {
    count_slots(host.slots);
    Host& listed = entry(host.name);
    if (host.slots) record({place_of(listed), host.slots});
    if (listed.name.empty()) {
        listed = std::move(host);
    } else {
        listed.slots += host.slots;
        listed.counted = true;
        listed.max_slots = std::min(listed.max_slots + host.max_slots, kMaxRanks);
        reconcile(listed.user, host.user, listed, "users");
        reconcile(listed.port, host.port, listed, "ports");
        reconcile(listed.interfaces, host.interfaces, listed, "interfaces");
        reconcile(listed.directory, host.directory, listed, "directories");
        reconcile(listed.environment, host.environment, listed, "environments");
    }
    check_limit(listed);
    return place_of(listed);
}

void HostList::put(Host host) {
    check_limit(host);
    Host& listed = entry(host.name);
    count_slots(host.slots - listed.slots);
    if (host.slots && !listed.slots) record({place_of(listed), host.slots});
    listed = std::move(host);
}

void HostList::remove(const HostList& unwanted) {
    if (!unwanted.empty()) remove_if([&](const Host& host) { return unwanted.match(host.name); });
}

void HostList::remove_if(const std::function<bool(const Host&)>& is_unwanted) {
    if (std::none_of(hosts_.begin(), hosts_.end(), is_unwanted)) return;
    HostList kept;
    std::vector<int> new_places;
    for (Host& host : hosts_) {
        new_places.push_back(is_unwanted(host) ? -1 : static_cast<int>(kept.size()));
        if (new_places.back() >= 0) kept.put(std::move(host));
    }
    kept.mentions_.clear();
    for (const auto& [host, slots, lines] : mentions_) {
        if (new_places[host] >= 0) kept.record({new_places[host], slots, lines});
    }
    *this = std::move(kept);
}

const Host* HostList::find(std::string_view name) const {
    const auto place =
        by_name_.find(name, [this](std::size_t i) { return std::string_view(hosts_[i].name); });
    return place ? &hosts_[*place] : nullptr;
}

const Host* HostList::find_by_short_name(std::string_view label) const {
    const auto place =
        by_short_name_.find(label, [this](std::size_t i) { return short_name(hosts_[i].name); });
    return place ? &hosts_[*place] : nullptr;
}

const Host* HostList::match(std::string_view name) const {
    if (const Host* same = find(name)) return same;
    const std::string_view label = short_name(name);
    return label.empty() ? find_by_short_name(name) : find(label);
}

} // namespace yasmin
