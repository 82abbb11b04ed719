// What the readers of all dialects have in common: settings, and a list that is being built.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hostfiles/host_pattern.hpp"
#include "hostfiles/hostfile.hpp"

namespace yasmin {

/// What one line or one YAML mapping says about its hosts.
struct HostSettings {
    std::optional<int> slots, max_slots, port;
    std::optional<std::string> user, directory;
    std::optional<std::vector<std::string>> interfaces;
    std::vector<std::string> environment;

    /// Takes a count, a user or a port under any dialect's name. False if the key is none of those.
    bool set(std::string_view key, std::string_view value);

    /// These, with what the entry itself says on top.
    HostSettings with(const HostPattern& entry) const;

    /// Changes only what was said.
    void apply(Host& host) const;
};

class Listing {
public:
    /// Gives each name of the entry. Throws once a file's ranges stand for more names than any real one has.
    void expand(const HostPattern& entry, const std::function<void(const std::string&)>& take);

    void add(const HostPattern& entry, const HostSettings& settings);
    void exclude(const HostPattern& entry);

    /// Adds "node[1-4]:2", "^node3" or "@group".
    void add(std::string_view entry, const HostSettings& settings, const HostGroups& groups = {});

    /// Less the hosts that were excluded, wherever that was said, and those without a slot.
    HostList finish();

    HostList hosts;

private:
    HostList excluded_;
    std::size_t expanded_ = 0;
};

HostList parse_line_hostfile(std::string_view text, std::string_view origin);
HostList parse_yaml_hostfile(const std::string& text, std::string_view origin, HostGroups& groups);

} // namespace yasmin
