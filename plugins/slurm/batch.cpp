// Batch jobs through sbatch, squeue and scancel.

#include "plugins/batch.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/batch_script.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> options_of(const BatchJob& job) {
    std::vector<std::string> options;
    const auto add = [&](bool wanted, std::string_view name, const auto& value) {
        if (wanted) options.push_back(fmt::format("--{}={}", name, value));
    };
    const JobPlaceholders placeholders{job.array ? "%A" : "%j", job.array ? "%a" : "0"};
    add(true, "job-name", job.name);
    add(job.nodes, "nodes", job.nodes);
    add(job.ranks, "ntasks", job.ranks);
    add(job.ranks_per_node, "ntasks-per-node", job.ranks_per_node);
    add(job.cpus_per_rank, "cpus-per-task", job.cpus_per_rank);
    add(job.megabytes_per_node, "mem", fmt::format("{}M", job.megabytes_per_node));
    add(job.time > 0s, "time", std::chrono::ceil<std::chrono::minutes>(job.time).count());
    add(!job.account.empty(), "account", job.account);
    add(!job.output.empty(), "output", native_pattern(job.output, placeholders));
    add(!job.errors.empty(), "error", native_pattern(job.errors, placeholders));
    if (job.array) add(true, "array", array_text(*job.array));
    if (job.exclusive) options.emplace_back("--exclusive");
    return options;
}

std::string script(const BatchJob& job) {
    std::string text = "#!/bin/bash\n";
    for (const std::string& option : options_of(job)) {
        const bool is_file = option.starts_with("--output=") || option.starts_with("--error=");
        text +=
            is_file || is_plain(option) ? "#SBATCH " + option : "# Given to sbatch: " + script_word(option);
        text += '\n';
    }
    for (const std::string& option : job.passed_on)
        text += "# Given to sbatch: " + script_word(option) + '\n';
    const JobPlaceholders variables = job.array
                                          ? JobPlaceholders{"${SLURM_ARRAY_JOB_ID}", "${SLURM_ARRAY_TASK_ID}"}
                                          : JobPlaceholders{"${SLURM_JOB_ID}", "0"};
    return text + script_body(job, variables, "exec");
}

/// Every option is also given as an argument, or an SBATCH_* variable would overrule it.
std::string submit(const BatchJob& job) {
    std::vector<std::string> argv = options_of(job);
    argv.insert(argv.begin(), {"sbatch", "--parsable"});
    argv.insert(argv.end(), job.passed_on.begin(), job.passed_on.end());
    const std::string answer = run_manager(argv, script(job));
    const auto lines = split(answer, "\n"); // a site's filter may print before "ID[;CLUSTER]"
    const std::string_view id = lines.empty() ? "" : lines.back().substr(0, lines.back().find(';'));
    if (!is_digits(id)) fail("sbatch gave no job id: {}", in_quotes(answer));
    return std::string(id);
}

std::optional<int> status_of(std::string_view state, int wait_status) {
    if (state == "COMPLETED") return 0;
    if (state == "TIMEOUT" || state == "DEADLINE") return kJobTimeoutStatus;
    if (state == "CANCELLED" || state == "PREEMPTED") return kJobCancelledStatus;
    for (const char* failure : {"FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL"}) {
        if (state == failure) return shell_status(wait_status) ? shell_status(wait_status) : kJobLostStatus;
    }
    return std::nullopt;
}

JobState query(const std::string& id) {
    const std::string table = run_manager(
        {"squeue", "--noheader", "--states=all", "--jobs=" + id, "--Format=State:24,exit_code:12"});
    std::optional<JobState> overall;
    for (const std::string_view line : split(table, "\n")) {
        const auto columns = split(line);
        if (columns.size() != 2) fail("cannot read squeue's line {}", in_quotes(line));
        JobState part{std::string(columns[0]), status_of(columns[0], to_count(columns[1]).value_or(0))};
        if (!part.status) return part;
        if (!overall || overall->status == 0) overall = std::move(part);
    }
    if (!overall) fail("Slurm does not know job {}", id);
    return *overall;
}

/// scancel is silent about a job that it does not know, and squeue is not.
void cancel(const std::string& id) {
    if (!query(id).status) run_manager({"scancel", id});
}

} // namespace

const BatchSystem kSlurmBatch{"slurm", "sbatch", script, submit, cancel, query, 250ms, 10s};

} // namespace yasmin
