#pragma once

#include <array>
#include <cstdint>

namespace yasmin::runtime {

/// Batches of one generation. The program's threads post the direct ones, and posted functions the nested.
struct PostCounts {
    enum { direct_sent, nested_sent, direct_run, nested_run };
    std::array<std::uint64_t, 4> of{};
};

/// Decides when all batches of a generation have run, by Mattern's four-counter method. Does no I/O.
///
/// A wave sums the counts of all ranks. Each must have sent its direct batches before the first wave, and
/// must read what it has run, then send what those calls have posted, and only then read what it has sent.
class PostTermination {
public:
    bool is_over_after(const PostCounts& wave) {
        const auto [direct_sent, nested_sent, direct_run, nested_run] = wave.of;
        // If no function has posted, the first wave that finds everything run needs no second.
        if (nested_sent == 0) return direct_run == direct_sent;
        const bool is_over = run_before_ == direct_sent + nested_sent;
        run_before_ = direct_run + nested_run;
        return is_over;
    }

private:
    std::uint64_t run_before_ = 0;
};

} // namespace yasmin::runtime
