// For each 64 lines, a diff has a word with a bit for each line that changed. Each of those lines follows as
// a word with a bit for each byte that changed, and then those of its eight words that hold any.
#include "runtime/dsm/release/diff.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <bit>

namespace yasmin::runtime {
namespace {

using Word = std::uint64_t;
constexpr std::size_t kWord = sizeof(Word), kStretch = 64 * kDiffLine;

/// A bit for each of 16 bytes that differs.
Word differing(const std::byte* one, const std::byte* other) {
#if defined(__x86_64__)
    const auto load = [](const std::byte* at) {
        return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    };
    return ~_mm_movemask_epi8(_mm_cmpeq_epi8(load(one), load(other))) & 0xffff;
#elif defined(__aarch64__)
    const auto load = [](const std::byte* at) { return vld1q_u8(reinterpret_cast<const std::uint8_t*>(at)); };
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const uint8x16_t bits = vbicq_u8(weights, vceqq_u8(load(one), load(other)));
    return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
#else
    Word bits = 0;
    for (int i = 0; i < 16; ++i) bits |= Word{one[i] != other[i]} << i;
    return bits;
#endif
}

std::byte* put_line(const std::byte* line, Word changed, std::byte* out) {
    std::memcpy(out, &changed, kWord);
    out += kWord;
    for (std::size_t at = 0; at < kDiffLine; at += kWord) {
        std::memcpy(out, line + at, kWord);
        out += (changed >> at & 0xff) != 0 ? kWord : 0;
    }
    return out;
}

/// Which bytes of a word changed is as good as random, so those that did not go to a bin, without a branch.
void store_bytes(std::byte* word, const std::byte* from, unsigned changed) {
    std::byte bin[kWord];
    std::byte* const targets[] = {bin, word};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kWord; ++i) targets[changed >> i & 1][i] = from[i];
}

void take_line(Bytes& diff, std::byte* line) {
    for (Word changed = take<Word>(diff); changed != 0;) {
        const int at = std::countr_zero(changed) & ~7;
        const auto bytes = static_cast<unsigned>(changed >> at & 0xff);
        const auto word = take<Word>(diff);
        if (bytes == 0xff) {
            std::memcpy(line + at, &word, kWord);
        } else {
            store_bytes(line + at, bytes_of(word).data(), bytes);
        }
        changed &= ~(Word{0xff} << at);
    }
}

} // namespace

std::size_t make_diff(Bytes page, const std::byte* twin, std::byte* out) {
    std::byte* end = out;
    Word any = 0;
    for (std::size_t start = 0; start < page.size(); start += kStretch) {
        std::byte* const head = end;
        end += kWord;
        Word lines = 0;
        for (std::size_t at = start; at < std::min(start + kStretch, page.size()); at += kDiffLine) {
            Word changed = 0;
#pragma GCC unroll 4
            for (std::size_t i = 0; i < kDiffLine; i += 16)
                changed |= differing(&page[at + i], twin + at + i) << i;
            if (changed == 0) continue;
            lines |= Word{1} << (at - start) / kDiffLine;
            end = put_line(&page[at], changed, end);
        }
        std::memcpy(head, &lines, kWord);
        any |= lines;
    }
    return any == 0 ? 0 : end - out;
}

void apply_diff(Bytes diff, std::span<std::byte> page) {
    for (std::size_t start = 0; !diff.empty(); start += kStretch) {
        for (Word lines = take<Word>(diff); lines != 0; lines &= lines - 1) {
            const std::size_t at = start + std::countr_zero(lines) * kDiffLine;
            if (at >= page.size()) fail("a diff is longer than its page");
            take_line(diff, &page[at]);
        }
    }
}

} // namespace yasmin::runtime
