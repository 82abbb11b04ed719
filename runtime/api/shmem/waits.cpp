#include "runtime/api/shmem/waits.hpp"

#include "runtime/api/shmem/library.hpp"
#include "runtime/api/shmem/transfers.hpp"

namespace yasmin::shmem {
namespace {

template <class Signed>
[[gnu::always_inline]] inline std::uint64_t widened(const void* words, std::size_t index, bool is_signed) {
    const Signed value = __atomic_load_n(static_cast<const Signed*>(words) + index, __ATOMIC_ACQUIRE);
    return is_signed ? static_cast<std::uint64_t>(value) : static_cast<std::make_unsigned_t<Signed>>(value);
}

[[gnu::always_inline]] inline std::uint64_t read(Comparison how, const void* words, std::size_t index = 0) {
    if (how.width == 8) return widened<std::int64_t>(words, index, how.is_signed);
    return how.width == 4 ? widened<std::int32_t>(words, index, how.is_signed)
                          : widened<std::int16_t>(words, index, how.is_signed);
}

bool holds(Comparison how, std::uint64_t seen, std::uint64_t value) {
    const std::uint64_t sign = std::uint64_t{how.is_signed} << 63;
    return how.wanted & (seen == value                    ? SHMEM_CMP_EQ
                         : (seen ^ sign) < (value ^ sign) ? SHMEM_CMP_LT
                                                          : SHMEM_CMP_GT);
}

void check(const Library& library, const void* words, std::size_t count, Comparison how) {
    if (how.wanted < SHMEM_CMP_LT || how.wanted > SHMEM_CMP_GE)
        fail("{} is not a SHMEM_CMP_* constant", how.wanted);
    if (count > 0) library.require_symmetric(words, bytes_in(count, how.width));
}

/// A program tests in a loop, so a test that fails does what a wait does between two polls.
template <class Done>
bool wait_or_test(Library& library, const void* words, bool waits, const Done& done) {
    using runtime::deadlock::Awaited;
    if (done()) return true;
    if (waits)
        return library.waiter().until(
            done, {.unannounced = true, .awaited = Awaited::at(Awaited::Kind::variable, words)});
    library.waiter().poll_once();
    return done();
}

bool is_included(const WaitSet& set, std::size_t index) { return !set.excluded || !set.excluded[index]; }

bool is_satisfied(const WaitSet& set, std::size_t index) {
    return holds(set.comparison, read(set.comparison, set.words, index),
                 read(set.comparison, set.values, set.value_each ? index : 0));
}

/// Returns at once if the set is empty.
bool wait_or_test(const WaitSet& set, runtime::FunctionRef<bool()> done) {
    return guarded_call({set.call}, [&](Library& library) {
        check(library, set.words, set.count, set.comparison);
        std::size_t first = 0;
        while (first < set.count && !is_included(set, first)) ++first;
        return first == set.count || wait_or_test(library, set.words, set.waits, done);
    });
}

} // namespace

std::uint64_t wait_until(const void* word, Comparison comparison, std::uint64_t value, const char* call) {
    return guarded_call({call}, [&](Library& library) {
        check(library, word, 1, comparison);
        std::uint64_t seen = 0;
        wait_or_test(library, word, true,
                     [&] { return holds(comparison, seen = read(comparison, word), value); });
        return seen;
    });
}

bool test(const void* word, Comparison comparison, std::uint64_t value, const char* call) {
    return guarded_call({call}, [&](Library& library) {
        check(library, word, 1, comparison);
        return wait_or_test(library, word, false,
                            [&] { return holds(comparison, read(comparison, word), value); });
    });
}

std::uint64_t fetch_signal(const std::uint64_t* word, const char* call) {
    guarded_call({call}, [&](Library& library) { library.require_symmetric(word, sizeof *word); });
    yield_now_and_then();
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

bool wait_set_all(const WaitSet& set) {
    std::size_t next = 0;
    return wait_or_test(set, [&] {
        while (next < set.count && (!is_included(set, next) || is_satisfied(set, next))) ++next;
        return next == set.count;
    });
}

std::size_t wait_set_any(const WaitSet& set) {
    // The search starts at a place that is as good as random, so no pattern of calls starves an index.
    thread_local std::uint64_t calls = 0;
    const std::size_t start = runtime::mix(1, runtime::mix(2, ++calls)) % std::max<std::size_t>(set.count, 1);
    std::size_t found = SIZE_MAX;
    wait_or_test(set, [&] {
        for (std::size_t step = start; step < start + set.count && found == SIZE_MAX; ++step) {
            const std::size_t index = step < set.count ? step : step - set.count;
            if (is_included(set, index) && is_satisfied(set, index)) found = index;
        }
        return found != SIZE_MAX;
    });
    return found;
}

std::size_t wait_set_some(const WaitSet& set, std::size_t* indices) {
    std::size_t found = 0;
    wait_or_test(set, [&] {
        if (found > 0) return true;
        for (std::size_t index = 0; index < set.count; ++index) {
            if (is_included(set, index) && is_satisfied(set, index)) indices[found++] = index;
        }
        return found > 0;
    });
    return found;
}

} // namespace yasmin::shmem
