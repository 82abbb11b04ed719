#pragma once

#include <atomic>
#include <cstdint>

namespace yasmin::runtime {

/// Tells a host's ranks, in one load, whether its server knows of lazy writes that they have not dealt with.
/// All zeroes is ready to use.
class WriteEpoch {
public:
    struct Value {
        std::uint64_t notices : 63;   // the total of the host's vector clock
        std::uint64_t unreleased : 1; // a release would have work to do
    };

    Value load() const { return value_.load(); }
    void store(Value value) { value_.store(value); }

    /// Whether anything is written or known beyond so many write notices.
    bool is_past(std::uint64_t notices) const {
        const Value now = load();
        return now.unreleased || now.notices != notices;
    }

private:
    std::atomic<Value> value_;
};

} // namespace yasmin::runtime
