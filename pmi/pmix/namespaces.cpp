#include "pmi/pmix/namespaces.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "pmi/pmix/info.hpp"

namespace yasmin::pmi::pmix {
namespace {

void append(std::string& list, char separator, const std::string& item) {
    if (!list.empty()) list += separator;
    list += item;
}

/// The library finds its own node by name and drops domains, so all other names must differ from
/// this host's and from each other in what is left.
std::string node_names(const WorldMap& map, int own_host) {
    const std::string own = own_host_name();
    std::string names;
    for (const auto& [host, listed] : map.hosts) {
        const bool unclear =
            listed.find_first_of(".,") != std::string::npos || listed == own.substr(0, own.find('.'));
        std::string name = unclear ? fmt::format("{}-{}", listed, host) : listed;
        for (char& letter : name) letter = letter == '.' || letter == ',' ? '-' : letter;
        append(names, ',', host == own_host ? own : name);
    }
    return names;
}

void add_programs(InfoList& infos, const Layout& layout) {
    int program = 0, first = 0;
    for (const int size : layout.program_sizes) {
        InfoList facts;
        facts.u32(PMIX_APPNUM, program++).u32(PMIX_APP_SIZE, size).rank(PMIX_APPLDR, first);
        infos.nested(PMIX_APP_INFO_ARRAY, facts);
        first += size;
    }
}

} // namespace

void Namespaces::add(const WorldMap& map) {
    const std::string name = world_name(job_, map.world);
    const std::string folder = fmt::format("{}/{}", folder_, map.world);
    checked(::mkdir(folder.c_str(), 0700), "cannot create " + folder);
    const std::vector<int> nodes = nodes_of_ranks(map);
    const int size = static_cast<int>(nodes.size());

    InfoList infos;
    infos.text(PMIX_JOBID, name).u32(PMIX_JOB_SIZE, size).u32(PMIX_MAX_PROCS, map.universe_size);
    infos.u32(PMIX_UNIV_SIZE, map.universe_size).u32(PMIX_JOB_NUM_APPS, map.layout.program_sizes.size());
    infos.text(PMIX_TMPDIR, folder_).text(PMIX_NSDIR, folder).flag(PMIX_TDIR_RMCLEAN, true);
    add_programs(infos, map.layout);
    const pmix_proc_t parent = to_proc(map.parent.value_or(RankId{}));
    if (map.parent) infos.flag(PMIX_SPAWNED, true).add(PMIX_PARENT_ID, &parent, PMIX_PROC);

    std::vector<std::string> peers(map.hosts.size());
    std::vector<int> ranks_on_node(map.hosts.size()), local_ranks;
    for (int rank = 0, program = 0, first = 0; rank < size; ++rank) {
        while (rank == first + map.layout.program_sizes[program])
            first += map.layout.program_sizes[program++];
        const int node = nodes[rank], host = map.layout.host_of_rank[rank];
        if (host >= std::ssize(ranks_on_host_)) ranks_on_host_.resize(host + 1);
        append(peers[node], ',', std::to_string(rank));
        if (host == host_) local_ranks.push_back(rank);

        InfoList facts;
        facts.rank(PMIX_RANK, rank).u32(PMIX_APPNUM, program).rank(PMIX_APP_RANK, rank - first);
        facts.u32(PMIX_NODEID, node).u16(PMIX_LOCAL_RANK, ranks_on_node[node]++);
        facts.u16(PMIX_NODE_RANK, ranks_on_host_[host]++);
        if (map.parent) facts.add(PMIX_PARENT_ID, &parent, PMIX_PROC); // where MPICH looks for it
        infos.nested(PMIX_PROC_DATA, facts);
    }
    std::string all_peers;
    for (const std::string& list : peers) append(all_peers, ';', list);
    infos.text(PMIX_NODE_MAP, node_names(map, host_)).text(PMIX_PROC_MAP, all_peers);

    const auto list = infos.finish();
    require(PMIx_server_register_nspace(to_proc({map.world, 0}).nspace, static_cast<int>(local_ranks.size()),
                                        list.data(), list.size(), nullptr, nullptr),
            "cannot register a namespace");
    for (const int rank : local_ranks) {
        const pmix_proc_t proc = to_proc({map.world, rank});
        require(PMIx_server_register_client(&proc, ::geteuid(), ::getegid(), nullptr, nullptr, nullptr),
                "cannot register a client");
    }
}

pmix_proc_t Namespaces::to_proc(RankId rank) const {
    pmix_proc_t proc{};
    world_name(job_, rank.world).copy(proc.nspace, PMIX_MAX_NSLEN);
    proc.rank = rank.rank == kEveryRank ? PMIX_RANK_WILDCARD : rank.rank;
    return proc;
}

std::optional<RankId> Namespaces::to_rank(const pmix_proc_t& proc) const {
    const std::optional<int> world = world_named(job_, proc.nspace);
    if (!world) return std::nullopt;
    return RankId{*world, PMIX_RANK_IS_VALID(proc.rank) ? static_cast<int>(proc.rank) : kEveryRank};
}

} // namespace yasmin::pmi::pmix
