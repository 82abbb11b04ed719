#include "runtime/dsm/policy/recurrence.hpp"

#include <algorithm>

namespace yasmin::runtime {

void Recurrence::note(std::uint64_t phase) {
    if (phase <= last_) return;
    if (last_ == 0 || phase - last_ > kLongestInterval) {
        known_ = 0;
    } else {
        std::shift_right(intervals_.begin(), intervals_.end(), 1);
        intervals_[0] = phase - last_;
        known_ += known_ < intervals_.size();
    }
    last_ = phase;
}

void Recurrence::retract() {
    if (known_ == 0) return void(last_ = 0);
    last_ -= intervals_[0];
    std::shift_left(intervals_.begin(), intervals_.end(), 1);
    --known_;
}

std::uint64_t Recurrence::next() const {
    std::size_t period = 0, longest = 0;
    for (std::size_t lag = 1; lag + std::max(lag, longest + 1) <= known_; ++lag) {
        std::size_t held = 0;
        while (held + lag < known_ && intervals_[held] == intervals_[held + lag]) ++held;
        if (held >= lag && held > longest) period = lag, longest = held;
    }
    return period == 0 ? 0 : last_ + intervals_[period - 1];
}

} // namespace yasmin::runtime
