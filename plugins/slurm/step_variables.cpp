#include "plugins/slurm/step_variables.hpp"

#include <algorithm>

#include "plugins/managers.hpp"
#include "plugins/slurm/component.hpp"

namespace yasmin::slurm {
namespace {

// Each entry is the start of a name, since a component's variables end in its number.

// clang-format off
/// What yrun does itself, or says on srun's command line.
constexpr std::string_view kOfTheLauncher[] = {
    // streams and messages
    "SLURM_LABELIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE", "SRUN_INPUT", "SRUN_OUTPUT",
    "SRUN_ERROR", "SLURM_OPEN_MODE", "SLURM_UNBUFFEREDIO", "SLURM_PTY_", "SLURM_DEBUG", "SLURMD_DEBUG",
    "SRUN_DEBUG",
    // the program
    "SLURM_JOB_NAME", "SLURM_BCAST", "SLURM_COMPRESS", "SLURM_SEND_LIBS", "SLURM_SRUN_MULTI", "SLURM_TEST_EXEC",
    "SLURM_MPI_TYPE", "SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV", "SLURM_REMOTE_CWD", "SLURM_WORKING_DIR",
    "SLURM_EXTERNAL_LAUNCHER",
    // the step's end, and what it shares with others
    "SLURM_KILL_BAD_EXIT", "SLURM_WAIT", "SLURM_EXCLUSIVE", "SLURM_OVERLAP", "SLURM_MEM_PER_"};

/// They count devices, or bind them to tasks. Where a site confines devices, the agent's task could then open only its own, and
/// so could the ranks. Without them, a step still inherits the job's request. (--gpu-bind=none would not do:
/// up to 23.02 it also takes away CUDA_VISIBLE_DEVICES.)
constexpr std::string_view kOfDevices[] = {
    "SLURM_GPU_BIND", "SLURM_TRES_BIND", "SLURM_GPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_NTASKS_PER_GPU",
    "SLURM_NTASKS_PER_TRES", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_HET_GROUP", "SLURM_CPUS_PER_GPU"};

/// The number, place and size of tasks.
constexpr std::string_view kOfTheTasks[] = {
    "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_TASKS_PER_NODE", "SLURM_DISTRIBUTION", "SLURM_DIST_PLANESIZE",
    "SLURM_HOSTFILE", "SLURM_ARBITRARY_NODELIST", "SLURM_CONSTRAINT", "SLURM_OVERCOMMIT", "SLURM_EXACT",
    "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_HINT",
    "SLURM_THREADS_PER_CORE", "SLURM_NCORES_PER_SOCKET", "SLURM_NSOCKETS_PER_NODE", "SLURM_GPUS_PER_NODE",
    "SLURM_GRES", "SLURM_STEP_GRES"};
// clang-format on

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [name](std::string_view start) { return name.starts_with(start); });
}

/// Such a variable is no option of the user's, though srun would take it for one.
bool describes_something_else(std::string_view name) {
    // Slurm states in this form the binding that it gave the caller's own step.
    if (name.starts_with("SLURM_CPU_BIND")) {
        return variable("SLURM_CPU_BIND") == fmt::format("{},{}{}", variable("SLURM_CPU_BIND_VERBOSE"),
                                                         variable("SLURM_CPU_BIND_TYPE"),
                                                         variable("SLURM_CPU_BIND_LIST"));
    }
    if (name == "SLURM_CPUS_PER_TASK" && component_suffixes()[0].empty()) return cpus_per_task("") == 0;
    // The first component's values, which would hold for the others too.
    return starts_with_any(name, kOfTheTasks) && is_set(fmt::format("{}_HET_GROUP_0", name));
}

} // namespace

bool withholds(std::string_view name, const StepOptions& options) {
    return starts_with_any(name, kOfTheLauncher) || starts_with_any(name, kOfDevices) ||
           name == "SLURM_GPUS" || (!options.task_per_rank && starts_with_any(name, kOfTheTasks));
}

std::vector<std::string> srun_environment(const StepOptions& options) {
    std::vector<std::string> environment = current_environment();
    std::erase_if(environment, [&](std::string_view assignment) {
        const std::string_view name = assignment.substr(0, assignment.find('='));
        return withholds(name, options) || describes_something_else(name);
    });
    return environment;
}

} // namespace yasmin::slurm
