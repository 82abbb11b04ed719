#pragma once

#include <initializer_list>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Says which collective call a rank is in, and with what arguments, so that disagreement is found
/// by the same messages that do the work.
struct Signature {
    enum class Call : std::uint8_t {
        barrier = 1,
        broadcast,
        reduce,
        all_gather,
        all_to_all,
        split,
        free_group,
        create_segment,
        destroy_segment,
        reset_counter,
        explain,   // what follows a mismatch
        invalid,   // any call, with bad arguments
        finalize,  // details: the rank in the job
        mismatch,  // the members disagree
        abandoned, // a member finalised while others were in another call; details: that rank
    };

    /// A member has posted calls that the barrier must wait for. The members need not agree on it.
    static constexpr std::uint64_t kHasPosts = 0x80;

    std::uint64_t bits = 0;

    static constexpr Signature exactly(Call call, std::uint64_t details = 0) {
        return {details << 8 | static_cast<std::uint8_t>(call)};
    }
    static constexpr Signature of(Call call, std::initializer_list<std::uint64_t> arguments) {
        std::uint64_t digest = 1;
        for (const std::uint64_t argument : arguments) digest = mix(digest, argument);
        return exactly(call, digest);
    }

    constexpr Call call() const { return static_cast<Call>(bits & (kHasPosts - 1)); }
    constexpr bool has_posts() const { return bits & kHasPosts; }
    constexpr Signature with_posts(bool has) const { return {(bits & ~kHasPosts) | (has ? kHasPosts : 0)}; }
    constexpr std::uint64_t details() const { return bits >> 8; }
    constexpr bool agreed() const { return call() < Call::mismatch; }
    bool operator==(const Signature&) const = default;

    /// Their common value if they match; otherwise a mismatch, or an abandoned call.
    constexpr Signature merged_with(Signature other) const {
        if (*this == other) return *this;
        return with_posts(false)
            .merged_call(other.with_posts(false))
            .with_posts(has_posts() || other.has_posts());
    }

private:
    constexpr Signature merged_call(Signature other) const {
        if (*this == other || call() == Call::abandoned) return *this;
        if (other.call() == Call::abandoned) return other;
        if (call() == Call::finalize)
            return other.call() == Call::finalize ? *this : exactly(Call::abandoned, details());
        return other.call() == Call::finalize ? exactly(Call::abandoned, other.details())
                                              : exactly(Call::mismatch);
    }
};

} // namespace yasmin::runtime
