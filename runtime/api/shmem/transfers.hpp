// Puts, gets and atomics. The templates are the fast path within a host, which many typed calls share.
#pragma once

#include <bit>
#include <type_traits>

#include "runtime/api/shmem/address_map.hpp"
#include "runtime/transport/atomic.hpp"

namespace yasmin::shmem {

using runtime::Atomic;

/// Whether a call returns only when its local buffer is free, or leaves that to the next quiet.
enum class Mode : bool { nonblocking, blocking };

/// Elements of `width` bytes, a number of elements apart at either end.
struct Strides {
    std::ptrdiff_t dest, source;
    std::size_t count, width;
};

struct Signal {
    std::uint64_t* address;
    std::uint64_t value;
    int operation;
};

template <Mode mode>
void put(void* dest, const void* source, std::size_t bytes, int pe, Call call);
template <Mode mode>
void get(void* dest, const void* source, std::size_t bytes, int pe, Call call);
void put_with_signal(void* dest, const void* source, std::size_t bytes, const Signal& signal, Mode mode,
                     int pe, Call call);
void put_strided(void* dest, const void* source, const Strides& strides, int pe, Call call);
void get_strided(void* dest, const void* source, const Strides& strides, Mode mode, int pe, Call call);
/// Within this PE.
void copy_strided(void* dest, const void* source, const Strides& strides);
/// Reaches any PE, and names any mistake. `result` may be null.
void apply_anywhere(const void* word, const Atomic& atomic, void* result, Mode mode, int pe, Call call);

void fence(Call call);
void quiet(Call call);
/// The program may be polling in a loop of its own, on a host with more PEs than processors.
void yield_now_and_then();

/// An integer that can carry a T.
template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

namespace detail {

// These keep their variables out of the fast path's frame.

template <class T>
[[gnu::noinline]] void store_anywhere(T* dest, T value, int pe, Call call) {
    put<Mode::blocking>(dest, &value, sizeof value, pe, call);
}

template <class T>
[[gnu::noinline]] T load_anywhere(const T* source, int pe, Call call) {
    T value;
    get<Mode::blocking>(&value, source, sizeof value, pe, call);
    return value;
}

template <Atomic::Op op, class Word>
[[gnu::noinline]] Word fetch_anywhere(const void* word, Word operand, Word expected, int pe, Call call) {
    Word before;
    apply_anywhere(word, {op, sizeof(Word), operand, expected}, &before, Mode::blocking, pe, call);
    return before;
}

template <Atomic::Op op, class Word>
[[gnu::noinline]] void update_anywhere(void* word, Word operand, int pe, Call call) {
    apply_anywhere(word, {op, sizeof(Word), operand}, nullptr, Mode::nonblocking, pe, call);
}

template <class Word>
[[gnu::always_inline]] inline Word* local_word(const void* word, int pe, Call call) {
    if (reinterpret_cast<std::uintptr_t>(word) % sizeof(Word) != 0) return nullptr;
    return reinterpret_cast<Word*>(address_map.local(word, sizeof(Word), pe, call.context));
}

template <Atomic::Op op, class Word>
[[gnu::noinline]] Word fetch(const void* word, Word operand, Word expected, int pe, Call call) {
    constexpr bool may_poll = op == Atomic::Op::load || op == Atomic::Op::compare_swap;
    Word* local = local_word<Word>(word, pe, call);
    if (!local || (may_poll && address_map.crowded))
        return fetch_anywhere<op>(word, operand, expected, pe, call);
    return Atomic{op, sizeof(Word), operand, expected}.apply(local);
}

template <Atomic::Op op, class Word>
[[gnu::noinline]] void update(void* word, Word operand, int pe, Call call) {
    Word* local = local_word<Word>(word, pe, call);
    if (!local) return update_anywhere<op>(word, operand, pe, call);
    if constexpr (op == Atomic::Op::swap) {
        __atomic_store_n(local, operand, __ATOMIC_RELEASE);
    } else {
        Atomic{op, sizeof(Word), operand}.apply(local);
    }
}

template <Atomic::Op op, class Word>
[[gnu::noinline]] void fetch_into(void* result, const void* word, const Word (&operands)[2], int pe,
                                  Call call) {
    const Atomic atomic{op, sizeof(Word), operands[0], operands[1]};
    Word* local = local_word<Word>(word, pe, call);
    if (!local) return apply_anywhere(word, atomic, result, Mode::nonblocking, pe, call);
    atomic.deliver(atomic.apply(local), result);
}

} // namespace detail

template <class T>
[[gnu::noinline]] void store(T* dest, T value, int pe, Call call) {
    volatile T* local = detail::local_word<T>(dest, pe, call);
    if (!local) return detail::store_anywhere(dest, value, pe, call);
    *local = value;
}

template <class T>
[[gnu::noinline]] T load(const T* source, int pe, Call call) {
    const volatile T* local = detail::local_word<T>(source, pe, call);
    if (!local) return detail::load_anywhere(source, pe, call);
    const T value = *local;
    std::atomic_thread_fence(std::memory_order_acquire);
    return value;
}

/// Returns what the word held before.
template <Atomic::Op op, class T>
T fetch(const T* word, std::type_identity_t<T> operand, std::type_identity_t<T> expected, int pe, Call call) {
    return std::bit_cast<T>(detail::fetch<op>(word, std::bit_cast<WordOf<T>>(operand),
                                              std::bit_cast<WordOf<T>>(expected), pe, call));
}

/// The same, but `result` holds it only after the next quiet.
template <Atomic::Op op, class T>
void fetch_into(T* result, const T* word, std::type_identity_t<T> operand, std::type_identity_t<T> expected,
                int pe, Call call) {
    detail::fetch_into<op, WordOf<T>>(
        result, word, {std::bit_cast<WordOf<T>>(operand), std::bit_cast<WordOf<T>>(expected)}, pe, call);
}

template <Atomic::Op op, class T>
void update(T* word, std::type_identity_t<T> operand, int pe, Call call) {
    detail::update<op>(word, std::bit_cast<WordOf<T>>(operand), pe, call);
}

} // namespace yasmin::shmem
