#include "plugins/managers.hpp"

namespace yasmin {

constinit const Manager kGridEngine = {
    .name = "sge",
    .detect = [] { return is_set("PE_HOSTFILE"); },
    .allocation = [] { return Allocation{hostfile_in("PE_HOSTFILE")}; },
    .start_on_host =
        [](const std::string& host) {
            return std::vector<std::string>{"qrsh", "-inherit", "-V", host};
        },
    .busy_starter = "didn't accept task",
};

} // namespace yasmin
