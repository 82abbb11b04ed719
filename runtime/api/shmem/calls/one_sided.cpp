// The typed and sized puts, gets and atomics.
#include "runtime/api/shmem/calls/entry.hpp"
#include "runtime/api/shmem/transfers.hpp"

using namespace yasmin::shmem;
using enum Mode;
using Op = Atomic::Op;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

#define CONTIGUOUS(put_name, get_name, T, width, mode, nbi) \
    CTX_ENTRY(void, put_name##nbi, (T* dest, const T* source, size_t nelems, int pe), \
              put<mode>(dest, source, bytes_in(nelems, width), pe, call)) \
    CTX_ENTRY(void, get_name##nbi, (T* dest, const T* source, size_t nelems, int pe), \
              get<mode>(dest, source, bytes_in(nelems, width), pe, call)) \
    CTX_ENTRY(void, put_name##_signal##nbi, \
              (T* dest, const T* source, size_t nelems, uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe), \
              put_with_signal(dest, source, bytes_in(nelems, width), {sig_addr, sig_value, sig_op}, mode, pe, call))
#define TRANSFERS(put_name, get_name, T, width) \
    CONTIGUOUS(put_name, get_name, T, width, blocking, ) \
    CONTIGUOUS(put_name, get_name, T, width, nonblocking, _nbi)
#define STRIDED(put_name, get_name, T, width) \
    CTX_ENTRY(void, put_name, (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
              put_strided(dest, source, {dst, sst, nelems, width}, pe, call)) \
    CTX_ENTRY(void, get_name, (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
              get_strided(dest, source, {dst, sst, nelems, width}, blocking, pe, call))
#define TYPED_TRANSFERS(N, T, a) \
    TRANSFERS(N##_put, N##_get, T, sizeof(T)) \
    STRIDED(N##_iput, N##_iget, T, sizeof(T)) \
    CTX_ENTRY(void, N##_p, (T* dest, T value, int pe), store(dest, value, pe, call)) \
    CTX_ENTRY(T, N##_g, (const T* source, int pe), load(source, pe, call))
#define SIZED_TRANSFERS(bits, bytes, a) \
    TRANSFERS(put##bits, get##bits, void, bytes) \
    STRIDED(iput##bits, iget##bits, void, bytes)

YSH_RMA(TYPED_TRANSFERS, _)
YSH_SIZES(SIZED_TRANSFERS, _)
TRANSFERS(putmem, getmem, void, 1)

constexpr Op op_add = Op::add, op_and = Op::bit_and, op_or = Op::bit_or, op_xor = Op::bit_xor;

#define UPDATES(N, T, name) \
    CTX_ENTRY(void, N##_atomic##name, (T* dest, T value, int pe), update<op##name>(dest, value, pe, call)) \
    CTX_ENTRY(T, N##_atomic_fetch##name, (T* dest, T value, int pe), fetch<op##name>(dest, value, 0, pe, call)) \
    CTX_ENTRY(void, N##_atomic_fetch##name##_nbi, (T* fetch, T* dest, T value, int pe), \
              fetch_into<op##name>(fetch, dest, value, 0, pe, call))
#define STANDARD_ATOMICS(N, T, a) \
    CTX_ENTRY(void, N##_atomic_inc, (T* dest, int pe), update<Op::add>(dest, 1, pe, call)) \
    CTX_ENTRY(T, N##_atomic_fetch_inc, (T* dest, int pe), fetch<Op::add>(dest, 1, 0, pe, call)) \
    CTX_ENTRY(void, N##_atomic_fetch_inc_nbi, (T* fetch, T* dest, int pe), \
              fetch_into<Op::add>(fetch, dest, 1, 0, pe, call)) \
    CTX_ENTRY(T, N##_atomic_compare_swap, (T* dest, T cond, T value, int pe), \
              fetch<Op::compare_swap>(dest, value, cond, pe, call)) \
    CTX_ENTRY(void, N##_atomic_compare_swap_nbi, (T* fetch, T* dest, T cond, T value, int pe), \
              fetch_into<Op::compare_swap>(fetch, dest, value, cond, pe, call))
#define EXTENDED_ATOMICS(N, T, a) \
    CTX_ENTRY(T, N##_atomic_fetch, (const T* source, int pe), fetch<Op::load>(source, 0, 0, pe, call)) \
    CTX_ENTRY(void, N##_atomic_fetch_nbi, (T* fetch, const T* source, int pe), \
              fetch_into<Op::load>(fetch, source, 0, 0, pe, call)) \
    CTX_ENTRY(void, N##_atomic_set, (T* dest, T value, int pe), update<Op::swap>(dest, value, pe, call)) \
    CTX_ENTRY(T, N##_atomic_swap, (T* dest, T value, int pe), fetch<Op::swap>(dest, value, 0, pe, call)) \
    CTX_ENTRY(void, N##_atomic_swap_nbi, (T* fetch, T* dest, T value, int pe), \
              fetch_into<Op::swap>(fetch, dest, value, 0, pe, call))

YSH_AMO(STANDARD_ATOMICS, _)
YSH_EXTENDED_AMO(EXTENDED_ATOMICS, _)
YSH_AMO(UPDATES, _add)
YSH_BITWISE_AMO(UPDATES, _and)
YSH_BITWISE_AMO(UPDATES, _or)
YSH_BITWISE_AMO(UPDATES, _xor)

#define OLD_STANDARD_ATOMICS(N, T, a) \
    ENTRY(void, shmem_##N##_add, T* dest, T value, int pe) { update<Op::add>(dest, value, pe, {OWN_NAME}); } \
    ENTRY(T, shmem_##N##_fadd, T* dest, T value, int pe) { return fetch<Op::add>(dest, value, 0, pe, {OWN_NAME}); } \
    ENTRY(void, shmem_##N##_inc, T* dest, int pe) { update<Op::add>(dest, 1, pe, {OWN_NAME}); } \
    ENTRY(T, shmem_##N##_finc, T* dest, int pe) { return fetch<Op::add>(dest, 1, 0, pe, {OWN_NAME}); } \
    ENTRY(T, shmem_##N##_cswap, T* dest, T cond, T value, int pe) { \
        return fetch<Op::compare_swap>(dest, value, cond, pe, {OWN_NAME}); \
    }
#define OLD_EXTENDED_ATOMICS(N, T, a) \
    ENTRY(T, shmem_##N##_fetch, const T* source, int pe) { return fetch<Op::load>(source, 0, 0, pe, {OWN_NAME}); } \
    ENTRY(void, shmem_##N##_set, T* dest, T value, int pe) { update<Op::swap>(dest, value, pe, {OWN_NAME}); } \
    ENTRY(T, shmem_##N##_swap, T* dest, T value, int pe) { return fetch<Op::swap>(dest, value, 0, pe, {OWN_NAME}); }

YSH_AMO(OLD_STANDARD_ATOMICS, _)
YSH_EXTENDED_AMO(OLD_EXTENDED_ATOMICS, _)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

ENTRY(void, shmem_fence, void) { fence({OWN_NAME}); }
ENTRY(void, shmem_ctx_fence, shmem_ctx_t ctx) { fence({OWN_NAME, ctx}); }
ENTRY(void, shmem_quiet, void) { quiet({OWN_NAME}); }
ENTRY(void, shmem_ctx_quiet, shmem_ctx_t ctx) { quiet({OWN_NAME, ctx}); }
