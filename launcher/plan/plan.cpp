#include "launcher/plan/plan.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "base/error.hpp"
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

using Bindings = std::shared_ptr<const std::vector<Binding>>;

/// For each host, if it were like this one. Hosts with like requests share the answer.
std::vector<Bindings> bindings_here(const Plan& plan) {
    std::map<std::vector<std::pair<int, std::string>>, Bindings> known;
    std::vector<Bindings> bindings;
    for (const HostPlan& host : plan.hosts) {
        const std::vector<CpuRequest> requests = cpu_requests(plan.job, host);
        std::vector<std::pair<int, std::string>> key;
        key.reserve(requests.size());
        for (const CpuRequest& request : requests) key.emplace_back(request.count, request.slots);
        Bindings& answer = known[std::move(key)];
        if (!answer)
            answer = std::make_shared<std::vector<Binding>>(bind_ranks(plan.job.placement, requests));
        bindings.push_back(answer);
    }
    return bindings;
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

std::vector<CpuRequest> cpu_requests(const JobPlan& job, const HostPlan& host) {
    std::vector<CpuRequest> requests;
    requests.reserve(host.ranks.size());
    for (const RankSlots& rank : host.slots)
        requests.push_back({.slots = rank.slots, .origin = fmt::format("{}:{}", host.rankfile, rank.line)});
    if (!requests.empty()) return requests;
    for (const int rank : host.ranks) requests.push_back({job.programs[job.program_of(rank)].cpus_per_rank});
    return requests;
}

void print_plan(const Plan& plan, const std::function<void(std::string_view)>& print) {
    constexpr std::size_t kPieceSize = 1 << 16;
    const std::vector<int> host_of_rank = plan.host_of_each_rank();
    std::vector<int> ranks_printed(plan.hosts.size());
    const std::vector<Bindings> bindings =
        plan.job.placement.report ? bindings_here(plan) : std::vector<Bindings>();

    std::string piece;
    for (const ProgramPlan& program : plan.job.programs) {
        const std::string command = command_of(program);
        for (int rank = program.first_rank; rank < program.first_rank + program.ranks; ++rank) {
            const HostPlan& host = plan.hosts[host_of_rank[rank]];
            piece.append(std::to_string(rank)).append(" ").append(host.host.name).append(command);
            if (!bindings.empty())
                piece += " # " + describe_binding(bindings[host.index]->at(ranks_printed[host.index]++));
            piece += '\n';
            if (piece.size() < kPieceSize) continue;
            print(piece);
            piece.clear();
        }
    }
    print(piece);
}

} // namespace yasmin
