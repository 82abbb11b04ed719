// The bytes in which a page differs from its twin, the copy that was taken before it was written to.
#pragma once

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Pages are compared in lines of this many bytes, and their size is a multiple of it.
constexpr std::size_t kDiffLine = 64;

/// The room that `make_diff` needs.
constexpr std::size_t longest_diff(std::size_t page_size) {
    return divide_up(page_size / kDiffLine, 64) * 8 + page_size / kDiffLine * 8 + page_size + 8;
}

/// Writes the diff to `out`, and returns its length: 0 if nothing differs. `page` must not change meanwhile.
std::size_t make_diff(Bytes page, const std::byte* twin, std::byte* out);

/// Stores the changed bytes and no others, so threads may be writing to the rest of the page.
/// Throws if the diff is malformed.
void apply_diff(Bytes diff, std::span<std::byte> page);

} // namespace yasmin::runtime
