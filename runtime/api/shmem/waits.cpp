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

/// A program tests in a loop, so a test that fails does what a wait does between two looks.
template <class Done>
bool settle(Library& library, bool waits, const Done& done) {
    if (waits) return library.waiter().until(done, {.unannounced = true});
    if (done()) return true;
    library.waiter().pass_turn();
    return done();
}

bool is_watched(const Watch& watch, std::size_t index) { return !watch.left_out || !watch.left_out[index]; }

bool is_satisfied(const Watch& watch, std::size_t index) {
    return holds(watch.comparison, read(watch.comparison, watch.words, index),
                 read(watch.comparison, watch.values, watch.value_each ? index : 0));
}

/// Gives up at once if nothing is watched.
bool settle(const Watch& watch, runtime::FunctionRef<bool()> done) {
    return within({watch.call}, [&](Library& library) {
        check(library, watch.words, watch.count, watch.comparison);
        std::size_t first = 0;
        while (first < watch.count && !is_watched(watch, first)) ++first;
        return first == watch.count || settle(library, watch.waits, done);
    });
}

} // namespace

std::uint64_t wait_until(const void* word, Comparison comparison, std::uint64_t value, const char* call) {
    return within({call}, [&](Library& library) {
        check(library, word, 1, comparison);
        std::uint64_t seen = 0;
        settle(library, true, [&] { return holds(comparison, seen = read(comparison, word), value); });
        return seen;
    });
}

bool test(const void* word, Comparison comparison, std::uint64_t value, const char* call) {
    return within({call}, [&](Library& library) {
        check(library, word, 1, comparison);
        return settle(library, false, [&] { return holds(comparison, read(comparison, word), value); });
    });
}

std::uint64_t fetch_signal(const std::uint64_t* word, const char* call) {
    within({call}, [&](Library& library) { library.require_symmetric(word, sizeof *word); });
    yield_now_and_then();
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

bool watch_all(const Watch& watch) {
    std::size_t next = 0;
    return settle(watch, [&] {
        while (next < watch.count && (!is_watched(watch, next) || is_satisfied(watch, next))) ++next;
        return next == watch.count;
    });
}

std::size_t watch_any(const Watch& watch) {
    // The search starts at a place that is as good as random, so no pattern of calls starves an index.
    thread_local std::uint64_t calls = 0;
    const std::size_t start =
        runtime::mix(1, runtime::mix(2, ++calls)) % std::max<std::size_t>(watch.count, 1);
    std::size_t found = SIZE_MAX;
    settle(watch, [&] {
        for (std::size_t step = start; step < start + watch.count && found == SIZE_MAX; ++step) {
            const std::size_t index = step < watch.count ? step : step - watch.count;
            if (is_watched(watch, index) && is_satisfied(watch, index)) found = index;
        }
        return found != SIZE_MAX;
    });
    return found;
}

std::size_t watch_some(const Watch& watch, std::size_t* indices) {
    std::size_t found = 0;
    settle(watch, [&] {
        if (found > 0) return true;
        for (std::size_t index = 0; index < watch.count; ++index) {
            if (is_watched(watch, index) && is_satisfied(watch, index)) indices[found++] = index;
        }
        return found > 0;
    });
    return found;
}

} // namespace yasmin::shmem
