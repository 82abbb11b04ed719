// A job's hosts, and the tasks that a plain `srun` would start on them, from the job's variables.
#pragma once

#include <string>
#include <vector>

#include "hostfiles/host_list.hpp"

namespace yasmin::slurm {

/// One part of a heterogeneous job, or all of a plain one.
struct Component {
    HostList hosts;
    std::vector<int> slots;        ///< For each host; may be 0.
    std::vector<int> host_of_task; ///< Places in `hosts`.
    bool is_srun_layout = false;   ///< False where the variables describe a smaller step, such as a shell's.
    bool is_arbitrary = false;     ///< A list names each task's host.
};

/// What ends the variables' names for each component of a heterogeneous job, or for the one of a plain job.
std::vector<std::string> component_suffixes();

/// Throws an Error that names the variable at fault.
Component read_component(const std::string& suffix);

/// The hosts and tasks of the step that this process is in.
Component read_step();

/// 0 if the job gave no count, or has too few CPUs for it: it is then left over from where the job was
/// submitted.
int cpus_per_task(const std::string& suffix);

/// The count in that variable, if it is set.
int count_in(const std::string& name, int fallback);

} // namespace yasmin::slurm
