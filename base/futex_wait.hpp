// What a sleeping thread waits for, as /proc shows it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace yasmin {

struct FutexWait {
    std::uint64_t address = 0;
    std::uint64_t instruction = 0; ///< Follows the system call.
    bool is_private = false;       ///< Only a thread of the same process can end it.
    bool is_timed = false;
};

/// `thread` is a folder such as /proc/1/task/2. Empty if it runs, is in another call, or cannot be looked at.
std::optional<FutexWait> futex_wait_of(const std::string& thread);

} // namespace yasmin
