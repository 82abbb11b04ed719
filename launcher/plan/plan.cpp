#include "launcher/plan/plan.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace yasmin {
namespace {

std::string under(const std::string& base, const std::string& path) {
    if (path.empty() || path == ".") return base;
    return path.starts_with('/') ? path : base + (base.ends_with('/') ? "" : "/") + path;
}

/// On one line, whatever the arguments hold.
std::string command_of(const ProgramPlan& program) {
    std::string command;
    for (const std::string& word : program.argv) {
        command +=
            ' ' + (word.find_first_of("\r\n") == std::string::npos ? shell_word(word) : in_quotes(word));
    }
    return command;
}

} // namespace

int JobPlan::program_of(int rank) const {
    const auto after =
        std::partition_point(programs.begin(), programs.end(),
                             [rank](const ProgramPlan& program) { return program.first_rank <= rank; });
    return static_cast<int>(after - programs.begin()) - 1;
}

std::vector<int> Plan::host_of_each_rank() const {
    std::vector<int> host_of_rank(job.size);
    for (const HostPlan& host : hosts) {
        for (const int rank : host.ranks) host_of_rank[rank] = host.index;
    }
    return host_of_rank;
}

std::string working_directory(const JobPlan& job, const HostPlan& host, int program) {
    return under(under(job.directory, host.host.directory), job.programs[program].directory);
}

void print_plan(const Plan& plan, const std::function<void(std::string_view)>& print) {
    constexpr std::size_t kPieceSize = 1 << 16;
    const std::vector<int> host_of_rank = plan.host_of_each_rank();
    std::vector<int> ranks_printed(plan.hosts.size());
    std::map<std::size_t, std::vector<Binding>>
        bindings; // by a host's number of ranks, on a host like this one
    if (plan.job.placement.report) {
        for (const HostPlan& host : plan.hosts) {
            const std::size_t ranks = host.ranks.size();
            if (!bindings.contains(ranks))
                bindings[ranks] = bind_ranks(plan.job.placement, static_cast<int>(ranks));
        }
    }

    std::string piece;
    for (const ProgramPlan& program : plan.job.programs) {
        const std::string command = command_of(program);
        for (int rank = program.first_rank; rank < program.first_rank + program.ranks; ++rank) {
            const HostPlan& host = plan.hosts[host_of_rank[rank]];
            piece.append(std::to_string(rank)).append(" ").append(host.host.name).append(command);
            if (!bindings.empty())
                piece += " # " + describe_binding(bindings[host.ranks.size()][ranks_printed[host.index]++]);
            piece += '\n';
            if (piece.size() < kPieceSize) continue;
            print(piece);
            piece.clear();
        }
    }
    print(piece);
}

} // namespace yasmin
