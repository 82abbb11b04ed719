#include "plugins/managers.hpp"

namespace yasmin {
namespace {

HostList hosts_from_pairs(std::string_view pairs) {
    const std::vector<std::string_view> words = split(pairs);
    if (words.size() % 2) fail("{} is not pairs of a host and a count", in_quotes(pairs));
    std::string list;
    for (std::size_t i = 0; i < words.size(); i += 2) list += fmt::format("{}:{},", words[i], words[i + 1]);
    return parse_host_list(list);
}

Allocation read_allocation() {
    if (!is_set("LSB_MCPU_HOSTS")) return {hostfile_in("LSB_DJOB_HOSTFILE")};
    return {with_origin("LSB_MCPU_HOSTS", [] { return hosts_from_pairs(variable("LSB_MCPU_HOSTS")); })};
}

} // namespace

constinit const Manager kLsf = {
    .name = "lsf",
    .detect = [] { return is_set("LSB_MCPU_HOSTS") || is_set("LSB_DJOB_HOSTFILE"); },
    .allocation = read_allocation,
    .start_on_host =
        [](const std::string& host) {
            return std::vector<std::string>{"blaunch", host};
        },
};

} // namespace yasmin
