#include "launcher/plan/rank_counts.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

long divided_up(long whole, long part) { return (whole + part - 1) / part; }

/// For ranks of that width, as a HostWalk counts.
long slots_of(const HostList& hosts, int width) {
    if (!width) return hosts.slots();
    long slots = 0;
    for (const Host& host : hosts) {
        const int fit = host.cores ? std::max(host.cores / width, 1) : host.slots;
        slots += host.max_slots ? std::min(fit, host.max_slots) : fit;
    }
    return slots;
}

/// The slots on the shared hosts that the other programs leave to this one.
long spare_slots(const Options& options, const AvailableHosts& available,
                 const std::vector<ProgramPlan>& programs, std::size_t wanting) {
    const HostList& shared = available.shared;
    const int width = width_of(options, wanting);
    const bool by_cores = width && std::any_of(shared.begin(), shared.end(), std::mem_fn(&Host::cores));
    long spare = available.default_ranks ? available.default_ranks : slots_of(shared, width);
    long picked = 0; // by programs whose own hosts are among the shared ones
    for (std::size_t i = 0; i < programs.size(); ++i) {
        long slots = programs[i].ranks;
        if (by_cores) {
            const int cores = options.cores_of(options.programs[i]);
            slots = cores > width ? slots * divided_up(cores, width) : divided_up(slots, width / cores);
        }
        const HostList* own = available.own_hosts(i);
        const auto is_shared = [&](const Host& host) { return shared.find(host.name); };
        if (!own) spare -= slots;
        if (own && std::all_of(own->begin(), own->end(), is_shared)) picked += slots;
    }
    return picked < spare ? spare - picked : spare;
}

} // namespace

int width_of(const Options& options, std::size_t program) {
    const int cores = options.cores_of(options.programs[program]);
    const auto differs = [&](const ProgramOptions& other) { return options.cores_of(other) != cores; };
    return std::ranges::any_of(options.programs, differs) ? cores : 0;
}

std::vector<ProgramPlan> count_ranks(const Options& options, const AvailableHosts& available) {
    std::vector<ProgramPlan> programs;
    long unused_lines = available.rankfile ? std::ssize(available.rankfile->lines) : 0;
    for (std::size_t i = 0; i < options.programs.size(); ++i) {
        const ProgramOptions& given = options.programs[i];
        ProgramPlan& program =
            programs.emplace_back(ProgramPlan{given.argv, options.variables, given.directory});
        program.variables.insert(program.variables.end(), given.variables.begin(), given.variables.end());
        if (program.directory.empty()) program.directory = options.directory;
        if (given.cpus_per_rank != options.placement.cpus_per_rank)
            program.cpus_per_rank = given.cpus_per_rank;
        program.clean_environment = given.clean_environment.value_or(false);
        program.ranks = given.ranks;
        if (const HostList* own = available.own_hosts(i); own && !given.ranks && !available.rankfile)
            program.ranks = static_cast<int>(slots_of(*own, width_of(options, i)));
        unused_lines -= program.ranks;
    }
    long size = 0;
    bool rest_is_taken = false;
    for (std::size_t i = 0; i < programs.size(); ++i) {
        ProgramPlan& program = programs[i];
        long ranks = program.ranks;
        if (!ranks && !std::exchange(rest_is_taken, true))
            ranks = available.rankfile ? unused_lines : spare_slots(options, available, programs, i);
        if (ranks <= 0)
            fail("the other programs take every slot; give {} a count with -n", in_quotes(program.argv[0]));
        if (size + ranks > kMaxRanks) fail("more than {} ranks, which is the limit", kMaxRanks);
        program.first_rank = static_cast<int>(size);
        program.ranks = static_cast<int>(ranks);
        size += ranks;
    }
    return programs;
}

} // namespace yasmin
