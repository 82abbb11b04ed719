// Submitting jobs to a resource manager, and following them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/exit_status.hpp"
#include "base/process.hpp"

namespace yasmin {

struct ArrayRange {
    int first = 0, last = 0, step = 1;
    int most_at_once = 0; ///< 0: no limit.

    int size() const { return (last - first) / step + 1; }
};

/// A signal for the ranks, some time before the job reaches its time limit.
struct TimeWarning {
    int signal = 0;
    std::chrono::seconds lead{60};
    bool through_yrun = false; ///< The manager signals the script, which has become yrun.
};

/// Zero or empty leaves a choice to the manager.
struct BatchJob {
    int nodes = 0, ranks_per_node = 0, ranks = 0, cpus_per_rank = 0, gpus_per_rank = 0;
    long megabytes_per_node = 0;
    bool exclusive = false;
    std::chrono::seconds time{};
    std::optional<TimeWarning> warning;
    std::string name, account, partition, qos, constraint, reservation;
    std::string output, errors; ///< absolute; %j is the job's id, %a its array index, %% a percent sign
    bool append = false;        ///< to those files; a job that is run again always does
    std::optional<ArrayRange> array;
    std::vector<std::string> passed_on; ///< more arguments for the manager's own command

    std::string directory;
    std::vector<std::string> command;
};

struct JobState {
    std::string words;         ///< the manager's own, such as RUNNING
    std::optional<int> status; ///< set once the job has ended; not 0 if any part of an array failed

    /// Of an array that has not ended: a part that has failed, which the manager may forget before the end.
    std::string failed_words;
    int failed_status = 0;
};

/// The status of a job that has ended without one of its own.
constexpr int kJobLostStatus = kOwnFailure, kJobTimeoutStatus = kTimedOut, kJobCancelledStatus = 143;

/// A refusal is thrown as an Error in the manager's own words.
struct BatchSystem {
    std::string_view name;
    std::string_view submitter; ///< the command whose presence shows that the manager is there

    std::string (*script)(const BatchJob& job);
    /// Returns the job's id.
    std::string (*submit)(const BatchJob& job);
    void (*cancel)(const std::string& id);

    /// Asks the manager. While waiting, the pause between two calls doubles within these bounds.
    JobState (*query)(const std::string& id);
    std::chrono::milliseconds shortest_pause, longest_pause;

    /// Holds a job's id in its processes.
    const char* id_variable;
    /// Runs `program` where a running job's script does, with that variable's value as one more argument.
    Command (*beside_script)(const std::string& id, std::vector<std::string> program);

    /// The status that the job left behind, which costs the manager nothing. Null if jobs leave none.
    std::optional<int> (*recorded_status)(const std::string& id) = nullptr;
};

extern const BatchSystem kSlurmBatch, kCcsBatch;

inline constexpr const BatchSystem* kBatchSystems[] = {&kSlurmBatch, &kCcsBatch};

bool is_installed(const BatchSystem& system);

/// Digits, or ARRAY_INDEX. Nothing else may reach a manager's command line or a file's name.
bool is_job_id(std::string_view text);

/// With no name, the one that is installed. Throws an Error unless exactly one fits.
const BatchSystem& choose_batch_system(std::string_view name);

} // namespace yasmin
