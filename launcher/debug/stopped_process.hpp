#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/elfutils.hpp"

namespace yasmin::debug {

/// Holds a process still with ptrace, and lets it go on at destruction. It sends no signal, so the process
/// also goes on if this one is killed.
class StoppedProcess {
public:
    /// Asks every thread to stop, or just `only`. Throws an Error if none may be traced.
    StoppedProcess(pid_t pid, pid_t only);
    StoppedProcess(const StoppedProcess&) = delete;
    ~StoppedProcess();

    /// Returns the threads that have stopped by the deadline.
    std::vector<pid_t> await_stop(std::chrono::steady_clock::time_point deadline);

    /// The instruction that each frame is at, innermost first. A very deep stack loses its outer frames.
    std::vector<std::uint64_t> unwind(pid_t thread);

    /// For the same frames, the values of those registers that are known.
    std::vector<std::vector<std::uint64_t>> registers(pid_t thread);

    /// The address of a symbol in the library that lies at `library`, or 0.
    std::uint64_t find_symbol(std::uint64_t library, std::string_view name);

    bool read(std::uint64_t address, void* to, std::size_t size) const;

private:
    Dwfl* session();

    pid_t pid_;
    std::vector<pid_t> stopping_;
    std::map<pid_t, int> stopped_; ///< With the signal that each was about to get.
    DwflSession session_;
};

} // namespace yasmin::debug
