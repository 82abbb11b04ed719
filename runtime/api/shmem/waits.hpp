// Waiting for, and testing, this PE's own symmetric words.
#pragma once

#include <type_traits>

#include "runtime/api/shmem/address_map.hpp"

namespace yasmin::shmem {

/// How words of some integer type are read, and what is asked of them.
struct Comparison {
    std::uint16_t width;
    bool is_signed;
    int wanted; // a SHMEM_CMP_*
};

template <class T>
constexpr Comparison comparison_of(int wanted) {
    return {sizeof(T), std::is_signed_v<T>, wanted};
}

/// Returns the value that ended the wait.
std::uint64_t wait_until(const void* word, Comparison comparison, std::uint64_t value, const char* call);
bool test(const void* word, Comparison comparison, std::uint64_t value, const char* call);
std::uint64_t fetch_signal(const std::uint64_t* word, const char* call);

/// Several words, each compared with one value or with a value of its own.
struct WaitSet {
    const char* call;
    bool waits;
    const void* words;
    std::size_t count;
    const int* excluded; // may be null
    Comparison comparison;
    const void* values;
    bool value_each;
};

/// Whether all compare as wanted.
bool wait_set_all(const WaitSet& set);
/// The index of one that does, or SIZE_MAX. None is passed over for ever.
std::size_t wait_set_any(const WaitSet& set);
/// How many do.
std::size_t wait_set_some(const WaitSet& set, std::size_t* indices);

} // namespace yasmin::shmem
