#include "plugins/managers.hpp"

namespace yasmin {

constinit const Manager kPbs = {
    .name = "pbs",
    .detect = [] { return is_set("PBS_NODEFILE"); },
    .allocation = [] { return Allocation{hostfile_in("PBS_NODEFILE")}; },
    .start_on_host =
        [](const std::string& host) {
            return std::vector<std::string>{"pbs_tmrsh", host};
        },
    .job_secret = "PBS_JOBCOOKIE",
};

} // namespace yasmin
