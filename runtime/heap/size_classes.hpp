// The sizes of small blocks: steps of 16 up to 128, and then four classes to each doubling.
#pragma once

#include <array>
#include <bit>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

constexpr std::size_t kSizeClasses = 40;

constexpr std::size_t class_of(std::size_t size) {
    if (size <= 128) return size == 0 ? 0 : (size - 1) / 16;
    const std::size_t bits = std::bit_width(size - 1);
    return 4 * (bits - 7) + ((size - 1) >> (bits - 3));
}

/// What freeing needs of a class, without a branch or a division.
struct SlotSize {
    std::uint32_t reciprocal; // (offset in a chunk * this) >> 32 is the slot
    std::uint16_t bytes;
    std::uint8_t shift; // the logarithm of `bytes`, rounded down

    constexpr bool divides(std::uint32_t in_chunk) const { return in_chunk * reciprocal < reciprocal; }
};

inline constexpr auto kSlotSizes = [] {
    std::array<SlotSize, kSizeClasses> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].bytes = i < 8 ? 16 * (i + 1) : (i % 4 + 5) << (i / 4 + 3);
        all[i].reciprocal = divide_up(std::size_t{1} << 32, all[i].bytes);
        all[i].shift = std::bit_width(all[i].bytes) - 1;
    }
    return all;
}();

} // namespace yasmin::runtime
