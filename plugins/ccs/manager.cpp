// CCS has no remote starter of its own: a job's hosts are reached with ssh.

#include "plugins/managers.hpp"

namespace yasmin {
namespace {

/// From "node01:=2:ncpus=8:mpiprocs=4:mem=4g" to "node01:8": two chunks of four ranks. A chunk that
/// does not say how many processes it is for has one for each CPU, or for each team of threads.
std::string entry_for_chunks(std::string_view chunks) {
    const std::vector<std::string_view> fields = split(chunks, ":");
    if (fields.empty()) fail("{} names no host", in_quotes(chunks));
    int copies = 1, cpus = 1, threads = 1, processes = 0;
    for (const std::string_view field : std::span(fields).subspan(1)) {
        const std::string_view key = field.substr(0, field.find('=') + 1);
        int* count = key == "="             ? &copies
                     : key == "ncpus="      ? &cpus
                     : key == "ompthreads=" ? &threads
                     : key == "mpiprocs="   ? &processes
                                            : nullptr;
        if (count) *count = parse_count(field.substr(key.size()), 0, kMaxRanks, field);
    }
    if (!processes) processes = std::max(cpus / std::max(threads, 1), 1);
    return fmt::format("{}:{}", fields[0], long{copies} * processes);
}

HostList hosts_from_mapping(std::string_view mapping) {
    std::string list;
    for (const std::string_view chunks : split(mapping, ",+ ")) list += entry_for_chunks(chunks) + ",";
    return parse_host_list(list);
}

Allocation read_allocation() {
    if (is_set("CCS_NODEFILE")) return {hostfile_in("CCS_NODEFILE")};
    if (!is_set("CCS_MAPPING")) return {host_list_in("CCS_NODES")};
    return {with_origin("CCS_MAPPING", [] { return hosts_from_mapping(variable("CCS_MAPPING")); })};
}

} // namespace

constinit const Manager kCcs = {
    .name = "ccs",
    .detect =
        [] {
            return is_set("CCS_REQID") &&
                   (is_set("CCS_NODEFILE") || is_set("CCS_MAPPING") || is_set("CCS_NODES"));
        },
    .allocation = read_allocation,
};

} // namespace yasmin
