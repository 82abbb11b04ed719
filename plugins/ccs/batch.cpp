// Batch jobs through ccsalloc, ccsinfo and ccskill.

#include "plugins/batch.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plugins/batch_script.hpp"
#include "plugins/ccs/job_record.hpp"

namespace yasmin {
namespace {

using namespace std::chrono_literals;
using ccs::JobRecord;

/// A chunk for each node, or for each rank if the user has left the nodes open.
std::string resources(const BatchJob& job) {
    const int ranks = std::max(job.ranks, 1);
    const auto share_of = [&](int parts) { return (ranks + parts - 1) / parts; };
    const int ranks_each = job.ranks_per_node ? job.ranks_per_node : job.nodes ? share_of(job.nodes) : 1;
    const int chunks = job.nodes ? job.nodes : share_of(ranks_each);
    const long cpus = static_cast<long>(ranks_each) * std::max(job.cpus_per_rank, 1);
    std::string text = fmt::format("--res=rset={}:ncpus={}:mpiprocs={}", chunks, cpus, ranks_each);
    if (job.cpus_per_rank) text += fmt::format(":ompthreads={}", job.cpus_per_rank);
    if (job.megabytes_per_node) text += fmt::format(":mem={}k", job.megabytes_per_node * 1024);
    return job.exclusive ? text + ",place=:excl" : text;
}

std::string duration_text(long seconds) {
    if (seconds % 3600 == 0) return fmt::format("{}h", seconds / 3600);
    if (seconds % 60 == 0) return fmt::format("{}m", seconds / 60);
    return fmt::format("{}d{}h{}m{}s", seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

/// Those that can stand in the script, and those that only an argument can carry safely.
struct Options {
    std::vector<std::string> directives, arguments;
};

void refuse_what_ccs_lacks(const BatchJob& job) {
    const std::pair<bool, const char*> wishes[] = {{!job.partition.empty(), "--partition"},
                                                   {!job.qos.empty(), "--qos"},
                                                   {!job.constraint.empty(), "--constraint"},
                                                   {!job.reservation.empty(), "--reservation"},
                                                   {job.gpus_per_rank > 0, "--gpus-per-rank"},
                                                   {job.warning.has_value(), "--signal"},
                                                   {job.append, "--append"},
                                                   {job.array && job.array->most_at_once, "%N in --array"}};
    for (const auto& [wanted, name] : wishes) {
        if (wanted) fail("{} works only with Slurm; --pass hands ccsalloc an option of its own", name);
    }
}

Options options_of(const BatchJob& job) {
    refuse_what_ccs_lacks(job);
    Options options{{resources(job)}};
    const auto add = [&](const std::string& flag, const std::string& value) {
        if (is_plain(value)) return options.directives.push_back(flag + ' ' + value);
        if (!value.empty()) options.arguments.insert(options.arguments.end(), {flag, value});
    };
    if (job.time > 0s) add("-t", duration_text(job.time.count()));
    add("-N", job.name);
    add("-g", job.account);
    if (job.array) add("-J", array_text(*job.array));
    if (is_plain(job.directory)) options.directives.push_back("--cwd=" + job.directory);

    const JobPlaceholders placeholders =
        job.array ? JobPlaceholders{"%A", "%a"} : JobPlaceholders{"%reqid", "0"};
    if (!job.output.empty())
        options.directives.push_back("--stdout=" + native_pattern(job.output, placeholders));
    options.directives.push_back(job.errors.empty() ? "-j"
                                                    : "--stderr=" + native_pattern(job.errors, placeholders));
    options.arguments.insert(options.arguments.end(), job.passed_on.begin(), job.passed_on.end());
    return options;
}

std::string script_for(const BatchJob& job, const JobRecord& record) {
    const Options options = options_of(job);
    std::string text = "#!/bin/bash\n";
    for (const std::string& directive : options.directives) text += "#CCS " + directive + '\n';
    for (const std::string& word : options.arguments)
        text += "# Given to ccsalloc: " + script_word(word) + '\n';
    const JobPlaceholders variables = job.array ? JobPlaceholders{"${CCS_ARRAY_ID}", "${CCS_ARRAY_INDEX}"}
                                                : JobPlaceholders{"${CCS_REQID}", "0"};
    return text + record.recording_lines() + script_body(job, variables, ">", "");
}

std::string script(const BatchJob& job) { return script_for(job, JobRecord::fresh()); }

std::string id_in(const std::string& answer) {
    for (const std::string_view lead : {"PM:Array ", "Request ("}) {
        const std::size_t at = answer.find(lead);
        if (at == std::string::npos) continue;
        const std::size_t start = at + lead.size();
        std::string id = answer.substr(start, answer.find_first_not_of("0123456789", start) - start);
        if (!id.empty()) return id;
    }
    fail("ccsalloc gave no job id: {}", trimmed(answer));
}

std::string submit(const BatchJob& job) {
    const JobRecord record = JobRecord::fresh();
    std::vector<std::string> argv = options_of(job).arguments;
    argv.insert(argv.begin(), "ccsalloc");
    argv.push_back(record.create(script_for(job, record), job.array ? job.array->size() : 1));
    std::string answer;
    try {
        answer = run_manager(argv);
    } catch (const Error&) {
        record.remove();
        throw;
    }
    std::string id = id_in(answer);
    record.file_under(id);
    return id;
}

std::optional<int> recorded_status(const std::string& id) { return JobRecord::of(id).status(); }

JobState query(const std::string& id) {
    if (const auto status = recorded_status(id)) return {"STOPPED", status};
    const std::string answer = run_manager({"ccsinfo", id});
    for (const std::string_view line : split(answer, "\n")) {
        const std::size_t colon = line.find(':');
        if (colon == std::string_view::npos || trimmed(line.substr(0, colon)) != "State") continue;
        const std::string state(trimmed(line.substr(colon + 1)));
        if (state != "STOPPED") return {state};
        return {state, recorded_status(id).value_or(kJobLostStatus)};
    }
    fail("ccsinfo gave no state: {}", trimmed(answer));
}

Command beside_script(const std::string& id, std::vector<std::string> program) {
    const std::size_t separator = id.find('_');
    const std::string whole = id.substr(0, separator);
    auto parts = JobRecord::of(whole).running_parts();
    if (separator != id.npos)
        std::erase_if(parts, [&](const auto& part) { return part.index != id.substr(separator + 1); });
    if (parts.empty()) fail("CCS runs no job {} that yasmin submit has submitted", id);
    if (parts.size() > 1)
        fail("{0} parts of array {1} run; name one, as in {1}_{2}", parts.size(), id, parts[0].index);
    program.push_back(parts[0].id);
    for (std::string& word : program) word = shell_word(word);
    return {{"ssh", "--", parts[0].host, joined(program, " ")}};
}

void cancel(const std::string& id) {
    if (recorded_status(id)) return;
    run_manager({"ccskill", id});
    JobRecord::of(id).mark_cancelled();
}

} // namespace

// Sites ask for 300 s between two calls of ccsinfo.
const BatchSystem kCcsBatch{"ccs", "ccsalloc", script,      submit,        cancel,         query,
                            300s,  300s,       "CCS_REQID", beside_script, recorded_status};

} // namespace yasmin
