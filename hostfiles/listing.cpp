#include "hostfiles/listing.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {

bool HostSettings::set(std::string_view key, std::string_view value) {
    std::string name = lowercase(key);
    std::replace(name.begin(), name.end(), '-', '_');
    const auto take = [&](std::optional<int>& setting, int least, int most) {
        const int count = parse_count(value, least, most, fmt::format("{}={}", key, value));
        if (setting && *setting != count) fail("{} is given twice, as {} and as {}", key, *setting, count);
        setting = count;
    };
    if (name == "slots" || name == "cpu" || name == "count" || name == "np") {
        take(slots, 0, kMaxRanks);
    } else if (name == "max_slots" || name == "slots_max" || name == "max_cpu" || name == "max_count") {
        take(max_slots, 0, kMaxRanks);
    } else if (name == "port") {
        take(port, 1, 65535);
    } else if (name == "user" || name == "username" || name == "user_name") {
        user = checked_user(value);
    } else {
        return false;
    }
    return true;
}

HostSettings HostSettings::with(const HostPattern& entry) const {
    HostSettings both = *this;
    if (entry.slots()) both.slots = entry.slots();
    if (!entry.user().empty()) both.user = entry.user();
    return both;
}

void HostSettings::apply(Host& host) const {
    if (max_slots) host.max_slots = *max_slots;
    if (slots || (host.max_slots && !host.counted)) {
        host.slots = slots.value_or(host.max_slots);
        host.counted = true;
    }
    if (port) host.port = *port;
    if (user) host.user = *user;
    if (directory) host.directory = *directory;
    if (interfaces) host.interfaces = *interfaces;
    host.environment.insert(host.environment.end(), environment.begin(), environment.end());
}

void Listing::expand(const HostPattern& entry, const std::function<void(const std::string&)>& take) {
    constexpr std::size_t kMaxExpanded = 2 * std::size_t{kMaxHosts};
    expanded_ += entry.size() - 1;
    if (expanded_ > kMaxExpanded)
        fail("the ranges stand for more than {} names, which is the limit", kMaxExpanded);
    entry.expand(take);
}

void Listing::add(const HostPattern& entry, const HostSettings& settings) {
    Host host;
    settings.with(entry).apply(host);
    expand(entry, [&](const std::string& name) {
        host.name = name;
        hosts.add(host);
    });
}

void Listing::exclude(const HostPattern& entry) {
    expand(entry, [&](const std::string& name) { excluded_.put({.name = name}); });
}

void Listing::add(std::string_view entry, const HostSettings& settings, const HostGroups& groups) {
    const bool unwanted = entry.starts_with('^');
    entry.remove_prefix(unwanted);
    if (!entry.starts_with('@'))
        return unwanted ? exclude(HostPattern(entry)) : add(HostPattern(entry), settings);

    const auto group = groups.find(entry.substr(1));
    if (group == groups.end()) fail("{} is not a group of the hostfile", in_quotes(entry));
    for (const Host& host : group->second) (unwanted ? excluded_ : hosts).put(host);
}

HostList Listing::finish() {
    hosts.remove(excluded_);
    hosts.remove_if([](const Host& host) { return host.slots == 0; });
    return std::move(hosts);
}

} // namespace yasmin
