// How the runtime's threads share processors with the program's.
#pragma once

#include <ctime>
#include <thread>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

inline timespec to_timespec(Duration span) { return {span / 1s, (span % 1s).count()}; }

/// Decides, turn by turn, whether a thread that polls should go on or sleep.
class SpinBudget {
public:
    explicit SpinBudget(Duration budget) : budget_(budget) {}

    /// Offers the processor to others and returns true, or returns false once it is time to sleep.
    bool yield();
    /// Starts the budget again, because polling has just paid off.
    void renew() { ends_ = {}; }

private:
    Duration budget_;
    Time ends_{};
};

/// Asks that the calling thread, which works in short bursts, run as soon as it wakes.
void ask_for_prompt_wakeups();

} // namespace yasmin::runtime
