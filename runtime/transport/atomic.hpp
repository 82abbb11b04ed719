#pragma once

#include <atomic>
#include <cstdint>

namespace yasmin::runtime {

/// One atomic operation on a word of 4 or 8 bytes. Narrow values sit in the low bits.
struct Atomic {
    enum class Op : std::uint32_t { load, swap, add, bit_and, bit_or, bit_xor, compare_swap };

    Op op = Op::load;
    std::uint32_t width = 8;
    std::uint64_t operand = 0;
    std::uint64_t expected = 0;

    /// Carries it out, sequentially consistent, and returns what the word held before.
    [[gnu::always_inline]] std::uint64_t apply(void* word) const {
        return width == 4 ? apply_to(*static_cast<std::uint32_t*>(word))
                          : apply_to(*static_cast<std::uint64_t*>(word));
    }

    /// Stores a result of `apply` in a variable of the word's width.
    void deliver(std::uint64_t result, void* to) const {
        const auto narrow = static_cast<std::uint32_t>(result);
        width == 4 ? __builtin_memcpy(to, &narrow, 4) : __builtin_memcpy(to, &result, 8);
    }

private:
    template <class Word>
    [[gnu::always_inline]] Word apply_to(Word& plain) const {
        const std::atomic_ref<Word> word(plain);
        const auto value = static_cast<Word>(operand);
        auto before = static_cast<Word>(expected);
        switch (op) {
            case Op::swap: return word.exchange(value);
            case Op::add: return word.fetch_add(value);
            case Op::bit_and: return word.fetch_and(value);
            case Op::bit_or: return word.fetch_or(value);
            case Op::bit_xor: return word.fetch_xor(value);
            case Op::compare_swap: word.compare_exchange_strong(before, value); return before;
            default: return word.load();
        }
    }
};

} // namespace yasmin::runtime
