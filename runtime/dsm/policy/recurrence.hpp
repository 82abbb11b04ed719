#pragma once

#include <array>
#include <cstdint>

namespace yasmin::runtime {

/// Predicts the next phase in which an event happens, from the intervals between the last ones. A pattern of
/// intervals is trusted once it has come twice in a row, and of several the one that has held for longest.
class Recurrence {
public:
    static constexpr std::uint64_t kLongestInterval = UINT8_MAX;

    /// Ignores a phase that is not after the last.
    void note(std::uint64_t phase);
    /// As though the last event had not happened.
    void retract();

    std::uint64_t last() const { return last_; }
    /// 0 if there is no pattern.
    std::uint64_t next() const;

private:
    std::uint64_t last_ = 0;                   // 0 before the first
    std::array<std::uint8_t, 47> intervals_{}; // the latest first
    std::uint8_t known_ = 0;
};

} // namespace yasmin::runtime
