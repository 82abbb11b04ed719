// Batch jobs through sbatch, squeue and scancel.

#include "plugins/batch.hpp"

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/batch_script.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;

/// Slurm knows every signal by its number, which differs between processors, and some by name.
std::string warning_text(const TimeWarning& warning) {
    const int signal = warning.signal;
    const bool has_name = std::ranges::count(std::array{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2}, signal);
    return fmt::format("{}{}@{}", warning.through_yrun ? "B:" : "",
                       has_name ? signal_name(signal).substr(3) : std::to_string(signal),
                       warning.lead.count());
}

/// sbatch takes GPUs per task only beside a number of tasks.
long task_count(const BatchJob& job) {
    if (job.ranks || !job.gpus_per_rank) return job.ranks;
    return static_cast<long>(std::max(job.nodes, 1)) * std::max(job.ranks_per_node, 1);
}

std::vector<std::string> options_of(const BatchJob& job) {
    std::vector<std::string> options;
    const auto add = [&](bool wanted, std::string_view name, const auto& value) {
        if (wanted) options.push_back(fmt::format("--{}={}", name, value));
    };
    const JobPlaceholders placeholders{job.array ? "%A" : "%j", job.array ? "%a" : "0"};
    add(true, "job-name", job.name);
    add(job.nodes, "nodes", job.nodes);
    add(task_count(job), "ntasks", task_count(job));
    add(job.ranks_per_node, "ntasks-per-node", job.ranks_per_node);
    add(job.cpus_per_rank, "cpus-per-task", job.cpus_per_rank);
    add(job.gpus_per_rank, "gpus-per-task", job.gpus_per_rank);
    add(job.megabytes_per_node, "mem", fmt::format("{}M", job.megabytes_per_node));
    add(job.time > 0s, "time", std::chrono::ceil<std::chrono::minutes>(job.time).count());
    if (job.warning) add(true, "signal", warning_text(*job.warning));
    add(!job.account.empty(), "account", job.account);
    add(!job.partition.empty(), "partition", job.partition);
    add(!job.qos.empty(), "qos", job.qos);
    add(!job.constraint.empty(), "constraint", job.constraint);
    add(!job.reservation.empty(), "reservation", job.reservation);
    add(!job.output.empty(), "output", native_pattern(job.output, placeholders));
    add(!job.errors.empty(), "error", native_pattern(job.errors, placeholders));
    add(true, "open-mode", "append"); // or Slurm would empty them again after a requeue
    if (job.array) add(true, "array", array_text(*job.array));
    if (job.exclusive) options.emplace_back("--exclusive");
    return options;
}

/// Empties the job's files in its first run, but for one that the parts of an array share.
std::string emptying_lines(const BatchJob& job, JobPlaceholders variables) {
    const auto sets_mode = [](const std::string& word) { return word.starts_with("--open-mode"); };
    if (job.append || std::ranges::any_of(job.passed_on, sets_mode)) return "";
    std::string lines;
    for (const std::string& pattern : {job.output, job.errors}) {
        const bool shared =
            job.array && script_pattern(pattern, {"", "0"}) == script_pattern(pattern, {"", "1"});
        if (pattern.empty() || shared) continue;
        lines += fmt::format("((SLURM_RESTART_COUNT)) || : >{}\n", script_pattern(pattern, variables));
    }
    return lines;
}

std::string script(const BatchJob& job) {
    std::string text = "#!/bin/bash\n";
    for (const std::string& option : options_of(job)) {
        const bool is_ours = option.starts_with("--output=") || option.starts_with("--error=") ||
                             option.starts_with("--array=");
        text +=
            is_ours || is_plain(option) ? "#SBATCH " + option : "# Given to sbatch: " + script_word(option);
        text += '\n';
    }
    for (const std::string& option : job.passed_on)
        text += "# Given to sbatch: " + script_word(option) + '\n';
    const JobPlaceholders variables = job.array
                                          ? JobPlaceholders{"${SLURM_ARRAY_JOB_ID}", "${SLURM_ARRAY_TASK_ID}"}
                                          : JobPlaceholders{"${SLURM_JOB_ID}", "0"};
    return text + emptying_lines(job, variables) + script_body(job, variables, ">>", "exec");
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

/// A wait status before Slurm 23.02, and since then CODE:SIGNAL.
int exit_status_in(std::string_view text) {
    const std::size_t colon = text.find(':');
    const int number = to_count(text.substr(0, colon)).value_or(0);
    if (colon == text.npos) return shell_status(number);
    const int signal = to_count(text.substr(colon + 1)).value_or(0);
    return signal ? 128 + signal : number;
}

std::optional<int> status_of(std::string_view state, int own) {
    if (state == "COMPLETED") return 0;
    if (state == "TIMEOUT" || state == "DEADLINE") return kJobTimeoutStatus;
    if (state == "CANCELLED" || state == "PREEMPTED") return kJobCancelledStatus;
    if (state == "OUT_OF_MEMORY") return 128 + SIGKILL; // its exit code is a made-up signal
    if (state == "NODE_FAIL" || state == "BOOT_FAIL") return kJobLostStatus;
    if (state == "FAILED") return own ? own : kJobLostStatus;
    return std::nullopt;
}

/// A row for the job, or for each part of an array. Never empty.
std::vector<std::vector<std::string>> ask_squeue(const std::string& id, const std::string& columns) {
    const std::string table =
        run_manager({"squeue", "--noheader", "--states=all", "--jobs=" + id, "--Format=" + columns});
    std::vector<std::vector<std::string>> rows;
    for (const std::string_view line : split(table, "\n")) {
        const auto words = split(line);
        if (words.size() != split(columns, ",").size()) fail("cannot read squeue's line {}", in_quotes(line));
        rows.emplace_back(words.begin(), words.end());
    }
    if (rows.empty()) fail("Slurm does not know job {}", id);
    return rows;
}

JobState query(const std::string& id) {
    JobState ended{"COMPLETED", 0};
    std::string unfinished;
    for (const auto& row : ask_squeue(id, "State:24,exit_code:12")) {
        const std::optional<int> status = status_of(row[0], exit_status_in(row[1]));
        if (!status && unfinished != "RUNNING") unfinished = row[0];
        if (status > ended.status) ended = {row[0], status};
    }
    if (unfinished.empty()) return ended;
    return {.words = unfinished, .failed_words = ended.words, .failed_status = *ended.status};
}

/// srun takes options from variables, and those of an allocation that this shell is in do not fit the job.
bool describes_other_job(const std::string& assignment) {
    const auto has_start = [&](const char* start) { return assignment.starts_with(start); };
    return has_start("SRUN_") ||
           (has_start("SLURM_") &&
            std::ranges::none_of(std::array{"SLURM_CONF", "SLURM_CLUSTER", "SLURM_JWT", "SLURM_SACK"},
                                 has_start));
}

Command beside_script(const std::string& id, std::vector<std::string> program) {
    enum Column : std::uint8_t { kState, kOwnId, kHost, kIndex, kArray, kLeader };
    auto parts = ask_squeue(id, "State:24,JobID:24,BatchHost:256,ArrayTaskID:256,ArrayJobID:24,HetJobID:24");
    const std::string leader = parts[0][kLeader]; // the component of a heterogeneous job that has the script
    const bool is_heterogeneous = leader != "N/A";
    if (is_heterogeneous && leader != id) return beside_script(leader, std::move(program));
    if (is_heterogeneous) std::erase_if(parts, [&](const auto& part) { return part[kOwnId] != leader; });
    if (parts.empty()) fail("Slurm does not know job {}", id);
    const std::string state = parts[0][kState];
    std::erase_if(parts, [](const auto& part) { return part[kState] != "RUNNING"; });
    if (parts.empty()) fail("batch job {} is {}", id, state);
    const auto& part = parts[0];
    if (parts.size() > 1 && part[kIndex] != "N/A")
        fail("{} parts of array {} run; name one, as in {}_{}", parts.size(), id, part[kArray], part[kIndex]);

    Command command{
        {"srun", "--jobid=" + part[kOwnId], "--nodelist=" + part[kHost], "--nodes=1", "--ntasks=1",
         "--overlap", "--gres=none", "--mpi=none", "--chdir=/", "--job-name=yasmin", "--quiet"},
        current_environment()};
    std::erase_if(*command.environment, describes_other_job);
    if (is_heterogeneous) command.argv.emplace_back("--het-group=0");
    program.push_back(part[kOwnId]);
    command.argv.insert(command.argv.end(), program.begin(), program.end());
    return command;
}

/// scancel is silent about a job that it does not know, and squeue is not.
void cancel(const std::string& id) {
    if (!query(id).status) run_manager({"scancel", id});
}

} // namespace

const BatchSystem kSlurmBatch{"slurm", "sbatch", script, submit,         cancel,
                              query,   250ms,    10s,    "SLURM_JOB_ID", beside_script};

} // namespace yasmin
