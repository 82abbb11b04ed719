// The YAML hostfile: "defaults", "hosts", "groups" and "exclude". See samples/cluster.yaml.

#include <algorithm>

#include "base/text.hpp"
#include "hostfiles/listing.hpp"
#include "hostfiles/text_file.hpp"
#include "hostfiles/yaml.hpp"

namespace yasmin {
namespace {

using Kind = Yaml::Kind;

/// False if the member is not a setting.
bool read_setting(const Yaml& member, HostSettings& settings) {
    const std::string key = lowercase(member.key);
    if (key == "directory") {
        settings.directory = member.scalar();
    } else if (key == "interfaces") {
        const std::string names = joined(member.words(), ",");
        const std::vector<std::string_view> each = split(names, ", ");
        settings.interfaces.emplace(each.begin(), each.end());
    } else if (key == "environment" || key == "env") {
        for (std::string& assignment : member.words()) {
            const std::size_t equals = assignment.find('=');
            if (equals == 0 || equals == std::string::npos)
                fail("{} is not NAME=VALUE", in_quotes(assignment));
            settings.environment.push_back(std::move(assignment));
        }
    } else {
        return settings.set(key, member.text);
    }
    return true;
}

/// Settings from the outermost in: a group's, then a host's.
using Layers = std::vector<HostSettings>;

class YamlHostfile {
public:
    explicit YamlHostfile(std::string_view origin) : origin_(origin) {}

    HostList read(const Yaml& root, HostGroups& groups) {
        if (root.kind == Kind::kMap) {
            read_sections(root, groups);
        } else {
            HostList section;
            read_hosts(root, {}, section);
        }
        HostList hosts = listing_.finish();
        for (auto& group : groups) {
            HostList members;
            for (const Host& member : group.second) {
                if (const Host* host = hosts.find(member.name)) members.put(*host);
            }
            group.second = std::move(members);
        }
        return hosts;
    }

private:
    template <class Work>
    void for_each_item(const Yaml& node, const Work& work) {
        for (const Yaml& item : node.items) at_line(origin_, item.line, [&] { work(item); });
    }

    static void require_map(const Yaml& node) {
        if (node.kind != Kind::kMap && node.kind != Kind::kNull) {
            fail("{} needs lines of the form KEY: VALUE", in_quotes(node.key));
        }
    }

    void read_sections(const Yaml& root, HostGroups& groups) {
        for_each_item(root, [&](const Yaml& section) {
            if (lowercase(section.key) == "defaults") defaults_ = read_settings(section, nullptr);
        });
        for_each_item(root, [&](const Yaml& section) {
            const std::string key = lowercase(section.key);
            if (key == "hosts") {
                HostList members;
                read_hosts(section, {}, members);
            } else if (key == "groups") {
                require_map(section);
                for_each_item(section, [&](const Yaml& group) { read_group(group, groups[group.key]); });
            } else if (key == "exclude") {
                if (section.kind == Kind::kNull) return;
                const std::string list = joined(section.words(), ",");
                for (const std::string_view entry : split_entries(list)) listing_.exclude(HostPattern(entry));
            } else if (key != "defaults") {
                fail("unknown key {}; the keys are hosts, groups, defaults and exclude",
                     in_quotes(section.key));
            }
        });
    }

    /// If `hosts` is given, the map must also say which hosts it is about.
    HostSettings read_settings(const Yaml& map, const Yaml** hosts) {
        require_map(map);
        HostSettings settings;
        for_each_item(map, [&](const Yaml& member) {
            const std::string key = lowercase(member.key);
            if (hosts && !*hosts && (key == "name" || key == "host" || key == "hosts")) {
                *hosts = &member;
            } else if (!read_setting(member, settings)) {
                fail(
                    "unknown key {}; the keys are {}slots, max_slots, user, port, interfaces, directory and "
                    "environment",
                    in_quotes(member.key), hosts ? (map.key.empty() ? "name, " : "hosts, ") : "");
            }
        });
        if (hosts && !*hosts) fail("{} is missing", map.key.empty() ? "\"name\"" : "\"hosts\"");
        return settings;
    }

    void read_group(const Yaml& node, HostList& members, Layers layers = {}) {
        const Yaml* hosts = &node;
        if (node.kind == Kind::kMap) {
            hosts = nullptr;
            layers.push_back(read_settings(node, &hosts));
        }
        at_line(origin_, hosts->line, [&] { read_hosts(*hosts, layers, members); });
    }

    void read_hosts(const Yaml& node, const Layers& layers, HostList& members) {
        if (node.kind == Kind::kScalar) add(node.text, layers, members);
        for_each_item(node, [&](const Yaml& item) {
            if (node.kind == Kind::kList) return read_group(item, members, layers);
            Layers inner = layers;
            if (item.kind == Kind::kScalar) {
                inner.emplace_back().set("slots", item.text);
            } else {
                inner.push_back(read_settings(item, nullptr));
            }
            if (HostSettings probe; probe.set(item.key, "1") || item.key == "name") {
                fail("{} stands where a host's name belongs; check the indentation", in_quotes(item.key));
            }
            add(item.key, inner, members);
        });
    }

    /// Repeats within one section add up. A host that an earlier section lists only takes the new settings.
    void add(std::string_view list, const Layers& layers, HostList& members) {
        for (const std::string_view entry : split_entries(list)) {
            if (entry.starts_with('^')) {
                listing_.add(entry, {});
                continue;
            }
            const HostPattern pattern(entry);
            const HostSettings own = HostSettings().with(pattern);
            listing_.expand(pattern, [&](const std::string& name) {
                const Host* earlier = members.find(name) ? nullptr : listing_.hosts.find(name);
                Host host = earlier ? *earlier : Host{.name = name};
                if (!earlier) defaults_.apply(host);
                for (const HostSettings& layer : layers) layer.apply(host);
                own.apply(host);
                members.put({.name = name});
                if (earlier) return listing_.hosts.put(std::move(host));
                listing_.hosts.add(std::move(host));
            });
        }
    }

    std::string_view origin_;
    HostSettings defaults_;
    Listing listing_;
};

} // namespace

HostList parse_yaml_hostfile(const std::string& text, std::string_view origin, HostGroups& groups) {
    const Yaml root = parse_yaml(text, origin);
    return at_line(origin, root.line, [&] { return YamlHostfile(origin).read(root, groups); });
}

} // namespace yasmin
