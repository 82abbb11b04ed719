/* Part of shmem.h: the calls of C11 that choose their type by their first pointer. */
#ifndef YASMIN_SHMEM_GENERIC_H
#define YASMIN_SHMEM_GENERIC_H
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define YSH_FIRST(first, ...) (first)
#define YSH_SECOND(first, second, ...) (second)
#define YSH_CASE(N, T, call) , T*: shmem_##N##call, const T*: shmem_##N##call, volatile T*: shmem_##N##call
#define YSH_CTX_CASE(N, T, call) \
    , T*: shmem_ctx_##N##call, const T*: shmem_ctx_##N##call, volatile T*: shmem_ctx_##N##call

/* Chosen for a type that a call does not have. It is no function, so the compiler stops and names it. */
extern const int shmem_has_no_such_call_for_this_type;

#define YSH_BY_FIRST(types, call, ...) _Generic(YSH_FIRST(__VA_ARGS__, 0) types(YSH_CASE, call))(__VA_ARGS__)
#define YSH_AFTER_TEAM(types, call, ...) _Generic(YSH_SECOND(__VA_ARGS__, 0) types(YSH_CASE, call))(__VA_ARGS__)
#define YSH_AFTER_ANY_CTX(types, call, ...) \
    _Generic(YSH_FIRST(__VA_ARGS__, 0) types(YSH_CASE, call), \
             shmem_ctx_t: _Generic(YSH_SECOND(__VA_ARGS__, 0) types(YSH_CTX_CASE, call), \
                                   default: shmem_has_no_such_call_for_this_type))(__VA_ARGS__)

#define shmem_put(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _put, __VA_ARGS__)
#define shmem_put_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _put_nbi, __VA_ARGS__)
#define shmem_put_signal(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _iput, __VA_ARGS__)
#define shmem_p(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _p, __VA_ARGS__)
#define shmem_get(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _get, __VA_ARGS__)
#define shmem_get_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _get_nbi, __VA_ARGS__)
#define shmem_iget(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _iget, __VA_ARGS__)
#define shmem_g(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_RMA, _g, __VA_ARGS__)

#define shmem_atomic_fetch(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_EXTENDED_AMO, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_EXTENDED_AMO, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_EXTENDED_AMO, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_EXTENDED_AMO, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_EXTENDED_AMO, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_add(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_AMO, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) YSH_AFTER_ANY_CTX(YSH_DISTINCT_BITWISE_AMO, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test, __VA_ARGS__)
#define shmem_test_all(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_all, __VA_ARGS__)
#define shmem_test_all_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_any, __VA_ARGS__)
#define shmem_test_any_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_some, __VA_ARGS__)
#define shmem_test_some_vector(...) YSH_BY_FIRST(YSH_DISTINCT_WAIT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _broadcast, __VA_ARGS__)
#define shmem_collect(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _collect, __VA_ARGS__)
#define shmem_fcollect(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _alltoalls, __VA_ARGS__)
#define shmem_min_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _min_reduce, __VA_ARGS__)
#define shmem_max_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_RMA, _max_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_ARITHMETIC, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_ARITHMETIC, _prod_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_BITWISE_REDUCE, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_BITWISE_REDUCE, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) YSH_AFTER_TEAM(YSH_DISTINCT_BITWISE_REDUCE, _xor_reduce, __VA_ARGS__)
#define shmem_sync(...) \
    _Generic(YSH_FIRST(__VA_ARGS__, 0), shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)

/* Deprecated. */
#define shmem_fetch(...) shmem_atomic_fetch(__VA_ARGS__)
#define shmem_set(...) shmem_atomic_set(__VA_ARGS__)
#define shmem_swap(...) shmem_atomic_swap(__VA_ARGS__)
#define shmem_add(...) shmem_atomic_add(__VA_ARGS__)
#define shmem_fadd(...) shmem_atomic_fetch_add(__VA_ARGS__)
#define shmem_inc(...) shmem_atomic_inc(__VA_ARGS__)
#define shmem_finc(...) shmem_atomic_fetch_inc(__VA_ARGS__)
#define shmem_cswap(...) shmem_atomic_compare_swap(__VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#endif
