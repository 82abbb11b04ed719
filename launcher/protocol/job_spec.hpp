// What every agent is told about the job, beside its own host's plan.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace yasmin::protocol {

struct Limit {
    int resource = 0;
    std::uint64_t soft = 0, hard = 0;
    void fields(auto& visit) { visit(resource, soft, hard); }
};

/// What a process passes on to its children beside its environment.
struct Inheritance {
    std::vector<Limit> limits;
    unsigned umask = 0;
    void fields(auto& visit) { visit(limits, umask); }

    /// Call it before any thread starts.
    static Inheritance of_this_process();
};

/// How ranks' standard output or error is to be gathered.
struct StreamSpec {
    bool shared = true;        ///< Several ranks write to one place, so lines must stay whole.
    int rows = 0, columns = 0; ///< Of the terminal that it goes to.
    bool terminal = false;
    void fields(auto& visit) { visit(shared, rows, columns, terminal); }
};

struct StreamsSpec {
    StreamSpec out, err;
    bool joined = false; ///< Both go to one place: a rank gets one pipe, which keeps their order.
    void fields(auto& visit) { visit(out, err, joined); }
};

struct JobSpec {
    std::string id;
    int restart = 0; ///< How many attempts went before.
    JobPlan plan;
    Inheritance inheritance;
    StreamsSpec streams;
    int stdin_rank = Options::kNoRank;
    bool stdin_is_terminal = false;
    std::chrono::milliseconds grace{0};
    DebugOptions debug;
    void fields(auto& visit) {
        visit(id, restart, plan, inheritance, streams, stdin_rank, stdin_is_terminal, grace, debug);
    }

    bool reads_stdin(int global_rank) const {
        return global_rank == stdin_rank || (stdin_rank == Options::kAllRanks && global_rank < plan.size);
    }
};

std::string encode(const JobSpec& job);
std::string encode(const JobPlan& plan);
std::string encode(const HostPlan& plan);
JobSpec decode_job(std::string_view bytes);
JobPlan decode_job_plan(std::string_view bytes);
HostPlan decode_host_plan(std::string_view bytes);

} // namespace yasmin::protocol
