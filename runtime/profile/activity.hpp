#pragma once

#include <cstddef>
#include <cstdint>

namespace yasmin::profile {

/// What a rank spends time on, apart from its own work.
enum class Activity : std::uint8_t {
    read_fault,
    write_fault,
    get,
    put,
    atomic,
    completion, // of earlier transfers, or of a request to another host
    lock,
    condition,
    flag, // OpenSHMEM's waits
    collective,
};

constexpr std::size_t kActivities = static_cast<std::size_t>(Activity::collective) + 1;

constexpr bool is_fault(Activity activity) { return activity <= Activity::write_fault; }

} // namespace yasmin::profile
