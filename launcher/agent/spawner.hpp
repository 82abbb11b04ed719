#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/mapping.hpp"
#include "launcher/programs/program.hpp"
#include "launcher/protocol/job_spec.hpp"

namespace yasmin::agent {

/// Starts ranks. A start copies no page table and only a few descriptors, so the thousandth rank
/// costs what the first did. The process must have no signal handlers.
class Spawner {
public:
    /// Standard input, output and error, and the PMI socket; -1 is /dev/null.
    using Descriptors = std::array<int, 4>;

    /// Make it while the process has few descriptors open.
    explicit Spawner(const protocol::Inheritance& inheritance);

    /// The rank leads a process group of its own and dies with this thread. `variables` come on top of
    /// the program's. Throws a StartError.
    pid_t spawn(Program& program, const std::vector<std::string>& variables, const Descriptors& descriptors,
                const Binding& binding);

private:
    struct Launch;
    static int become_rank(void* launch);

    Fd null_;
    std::array<Fd, 4> slots_;             ///< Low numbers through which the descriptors are handed over.
    std::vector<protocol::Limit> limits_; ///< Those that differ from this process's.
    mode_t umask_;
    Mapping stack_;
};

} // namespace yasmin::agent
