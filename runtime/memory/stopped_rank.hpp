#pragma once

#include <vector>

namespace yasmin::runtime {

/// A rank of the mprotect back end that a signal or a debugger may have stopped, as its server sees it.
class StoppedRank {
public:
    explicit StoppedRank(int process) : threads_(stopped_threads(process)), process_(process) {}

    /// Whether all its threads were stopped.
    explicit operator bool() const { return !threads_.empty(); }

    /// Sends each thread a summons. True if each is sure to enter the runtime's handler for SIGSEGV before it
    /// runs any more of the program.
    bool summon() const;

private:
    static std::vector<int> stopped_threads(int process);

    std::vector<int> threads_;
    int process_;
};

} // namespace yasmin::runtime
