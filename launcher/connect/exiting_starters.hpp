#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "base/process.hpp"

namespace yasmin::connect {

/// A resource manager's starters that have been hung up on, and must be left to end by themselves: Slurm
/// records a step whose srun is killed as cancelled, and Grid Engine ends the whole batch job.
class ExitingStarters {
public:
    /// Waits for all of them at once, and ends those that take more than a few seconds.
    ~ExitingStarters();

    /// `output` stays open until then. Any thread may call this.
    void keep(Process starter, Fd output = {});

private:
    void await_all(std::chrono::milliseconds timeout);

    std::mutex mutex_;
    std::vector<std::pair<Process, Fd>> starters_;
};

} // namespace yasmin::connect
