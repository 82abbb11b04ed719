// The typed waits, tests and collectives.
#include "runtime/api/shmem/calls/entry.hpp"
#include "runtime/api/shmem/collectives.hpp"
#include "runtime/api/shmem/waits.hpp"

using namespace yasmin::shmem;
using yasmin::runtime::reducer_for;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

#define WAIT_ON_ONE(N, T, a) \
    ENTRY(void, shmem_##N##_wait_until, T* ivar, int cmp, T cmp_value) { \
        wait_until(ivar, comparison_of<T>(cmp), cmp_value, OWN_NAME); \
    } \
    ENTRY(int, shmem_##N##_test, T* ivar, int cmp, T cmp_value) { \
        return test(ivar, comparison_of<T>(cmp), cmp_value, OWN_NAME); \
    }
#define OLD_WAIT(N, T, a) \
    ENTRY(void, shmem_##N##_wait, T* ivar, T cmp_value) { \
        wait_until(ivar, comparison_of<T>(SHMEM_CMP_NE), cmp_value, OWN_NAME); \
    }
#define WAIT_SET_CALL(result, name, T, waits, outcome, ...) \
    ENTRY(result, name, T* ivars, size_t nelems, __VA_ARGS__, int cmp, T cmp_value) { \
        const WaitSet set{OWN_NAME, waits, ivars, nelems, status, comparison_of<T>(cmp), &cmp_value, false}; \
        return static_cast<result>(outcome); \
    } \
    ENTRY(result, name##_vector, T* ivars, size_t nelems, __VA_ARGS__, int cmp, T* cmp_values) { \
        const WaitSet set{OWN_NAME, waits, ivars, nelems, status, comparison_of<T>(cmp), cmp_values, true}; \
        return static_cast<result>(outcome); \
    }
#define WAIT_SET_CALLS(name, T, waits, result_for_all) \
    WAIT_SET_CALL(result_for_all, name##_all, T, waits, wait_set_all(set), const int* status) \
    WAIT_SET_CALL(size_t, name##_any, T, waits, wait_set_any(set), const int* status) \
    WAIT_SET_CALL(size_t, name##_some, T, waits, wait_set_some(set, indices), size_t* indices, \
                  const int* status)
#define WAIT_ON_MANY(N, T, a) \
    WAIT_SET_CALLS(shmem_##N##_wait_until, T, true, void) WAIT_SET_CALLS(shmem_##N##_test, T, false, int)

YSH_WAIT(WAIT_ON_ONE, _)
YSH_WAIT(WAIT_ON_MANY, _)
YSH_OLD_WAIT(OLD_WAIT, _)

#define TEAM team_participants(team, OWN_NAME)
#define COLLECTIVES(before, after, T, width) \
    ENTRY(int, before##broadcast##after, shmem_team_t team, T* dest, const T* source, size_t nelems, int PE_root) { \
        return broadcast(TEAM, dest, source, bytes_in(nelems, width), PE_root, true); \
    } \
    ENTRY(int, before##collect##after, shmem_team_t team, T* dest, const T* source, size_t nelems) { \
        return collect(TEAM, dest, source, bytes_in(nelems, width)); \
    } \
    ENTRY(int, before##fcollect##after, shmem_team_t team, T* dest, const T* source, size_t nelems) { \
        return fixed_collect(TEAM, dest, source, bytes_in(nelems, width)); \
    } \
    ENTRY(int, before##alltoall##after, shmem_team_t team, T* dest, const T* source, size_t nelems) { \
        return all_to_all(TEAM, dest, source, {1, 1, nelems, width}); \
    } \
    ENTRY(int, before##alltoalls##after, shmem_team_t team, T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, \
          size_t nelems) { \
        return all_to_all(TEAM, dest, source, {dst, sst, nelems, width}); \
    }
#define TYPED_COLLECTIVES(N, T, a) COLLECTIVES(shmem_##N##_, , T, sizeof(T))

#define ACTIVE_SET active_set_participants(PE_start, logPE_stride, PE_size, pSync, OWN_NAME)
#define SET_COLLECTIVES(bits, width, a) \
    ENTRY(void, shmem_broadcast##bits, void* dest, const void* source, size_t nelems, int PE_root, YSH_SET, \
          long* pSync) { \
        broadcast(ACTIVE_SET, dest, source, bytes_in(nelems, width), PE_root, false); \
    } \
    ENTRY(void, shmem_collect##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync) { \
        collect(ACTIVE_SET, dest, source, bytes_in(nelems, width)); \
    } \
    ENTRY(void, shmem_fcollect##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync) { \
        fixed_collect(ACTIVE_SET, dest, source, bytes_in(nelems, width)); \
    } \
    ENTRY(void, shmem_alltoall##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync) { \
        all_to_all(ACTIVE_SET, dest, source, {1, 1, nelems, width}); \
    } \
    ENTRY(void, shmem_alltoalls##bits, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, \
          YSH_SET, long* pSync) { \
        all_to_all(ACTIVE_SET, dest, source, {dst, sst, nelems, width}); \
    }

YSH_RMA(TYPED_COLLECTIVES, _)
COLLECTIVES(shmem_, mem, void, 1)
YSH_SET_SIZES(SET_COLLECTIVES, _)

constexpr sci_op_t op_and = SCI_AND, op_or = SCI_OR, op_xor = SCI_XOR, op_min = SCI_MIN, op_max = SCI_MAX,
                   op_sum = SCI_SUM, op_prod = SCI_PRODUCT;

#define REDUCE(N, T, name) \
    ENTRY(int, shmem_##N##name##_reduce, shmem_team_t team, T* dest, const T* source, size_t nreduce) { \
        return reduce(TEAM, dest, source, nreduce, op##name, reducer_for<T>); \
    }
#define TO_ALL(N, T, name) \
    ENTRY(void, shmem_##N##name##_to_all, T* dest, const T* source, int nreduce, YSH_SET, T*, long* pSync) { \
        reduce(ACTIVE_SET, dest, source, nreduce, op##name, reducer_for<T>); \
    }

YSH_TEAM_REDUCTIONS(REDUCE)
YSH_SET_REDUCTIONS(TO_ALL)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

ENTRY(void, shmem_wait, long* ivar, long cmp_value) {
    wait_until(ivar, comparison_of<long>(SHMEM_CMP_NE), cmp_value, OWN_NAME);
}
ENTRY(void, shmem_wait_until, long* ivar, int cmp, long cmp_value) {
    wait_until(ivar, comparison_of<long>(cmp), cmp_value, OWN_NAME);
}
ENTRY(uint64_t, shmem_signal_wait_until, uint64_t* sig_addr, int cmp, uint64_t cmp_value) {
    return wait_until(sig_addr, comparison_of<uint64_t>(cmp), cmp_value, OWN_NAME);
}
ENTRY(uint64_t, shmem_signal_fetch, const uint64_t* sig_addr) { return fetch_signal(sig_addr, OWN_NAME); }

ENTRY(int, shmem_team_sync, shmem_team_t team) { return synchronise(TEAM); }
ENTRY(void, shmem_sync_all, void) { synchronise(team_participants(SHMEM_TEAM_WORLD, OWN_NAME)); }
ENTRY(void, shmem_sync, YSH_SET, long* pSync) { synchronise(ACTIVE_SET); }
ENTRY(void, shmem_barrier, YSH_SET, long* pSync) {
    quiet({OWN_NAME});
    synchronise(ACTIVE_SET);
}
