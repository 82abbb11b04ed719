// Submitting jobs to a resource manager, and following them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/exit_status.hpp"

namespace yasmin {

struct ArrayRange {
    int first = 0, last = 0, step = 1;

    int size() const { return (last - first) / step + 1; }
};

/// Zero or empty leaves a choice to the manager.
struct BatchJob {
    int nodes = 0, ranks_per_node = 0, ranks = 0, cpus_per_rank = 0;
    long megabytes_per_node = 0;
    bool exclusive = false;
    std::chrono::seconds time{};
    std::string name, account;
    std::string output, errors; ///< absolute; %j is the job's id, %a its array index, %% a percent sign
    std::optional<ArrayRange> array;
    std::vector<std::string> passed_on; ///< more arguments for the manager's own command

    std::string directory;
    std::vector<std::string> command;
};

struct JobState {
    std::string words;         ///< the manager's own, such as RUNNING
    std::optional<int> status; ///< set once the job has ended; not 0 if any part of an array failed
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

    /// The status that the job left behind, which costs the manager nothing. Null if jobs leave none.
    std::optional<int> (*recorded_status)(const std::string& id) = nullptr;
};

extern const BatchSystem kSlurmBatch, kCcsBatch;

/// With no name, the one that is installed. Throws an Error unless exactly one fits.
const BatchSystem& choose_batch_system(std::string_view name);

} // namespace yasmin
