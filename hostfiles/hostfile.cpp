#include "hostfiles/hostfile.hpp"

#include "base/text.hpp"
#include "hostfiles/listing.hpp"
#include "hostfiles/text_file.hpp"

namespace yasmin {
namespace {

/// Goes by the first line that says anything. In the other dialects a number follows a name's colon.
bool is_yaml(std::string_view text) {
    while (!text.empty()) {
        const std::string_view whole_line = text.substr(0, text.find('\n'));
        text.remove_prefix(whole_line.size() + 1);
        const std::string_view line = trimmed(whole_line.substr(0, whole_line.find('#')));
        if (line.empty()) continue;
        for (const std::string_view opening : {"---", "%YAML", "{", "- "}) {
            if (line.starts_with(opening)) return true;
        }
        const std::size_t colon = line.find_first_of(": \t/");
        if (colon == line.npos || line[colon] != ':') return false;
        const std::vector<std::string_view> rest = split(line.substr(colon + 1));
        return rest.empty() || (kBlanks.find(line[colon + 1]) != kBlanks.npos && !is_digits(rest[0]));
    }
    return false;
}

} // namespace

HostList read_hostfile(const std::string& path, HostGroups* groups) {
    return parse_hostfile(read_text_file(path), path == "-" ? "standard input" : path, groups);
}

HostList parse_hostfile(std::string_view text, std::string_view origin, HostGroups* groups) {
    const std::string plain = plain_text(text, origin);
    HostGroups unused;
    HostList hosts = is_yaml(plain) ? parse_yaml_hostfile(plain, origin, groups ? *groups : unused)
                                    : parse_line_hostfile(plain, origin);
    if (hosts.empty())
        fail("{}: no hosts: the file is empty, or leaves out every host that it names", origin);
    return hosts;
}

HostList parse_host_list(std::string_view list, const HostGroups& groups) {
    Listing listing;
    for (const std::string_view entry : split_entries(list)) listing.add(entry, {}, groups);
    HostList hosts = listing.finish();
    if (hosts.empty()) fail("no hosts in {}", in_quotes(list));
    return hosts;
}

} // namespace yasmin
