/* Part of shmem.h and of pshmem.h, which each define YSH_CALL(result, name, parameters...) first.
 * In the typed families, N is a type's name and T the type. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Declares shmem_NAME, and shmem_ctx_NAME with a context before the other parameters. */
#define YSH_CTX_CALL(result, name, ...) \
    YSH_CALL(result, shmem_##name, __VA_ARGS__); YSH_CALL(result, shmem_ctx_##name, shmem_ctx_t ctx, __VA_ARGS__)

/* ---- The job ---- */

YSH_CALL(void, shmem_init, void);
YSH_CALL(int, shmem_init_thread, int requested, int* provided);
YSH_CALL(void, shmem_query_thread, int* provided);
YSH_CALL(void, shmem_finalize, void);
YSH_CALL(void, shmem_global_exit, int status) __attribute__((__noreturn__));
YSH_CALL(int, shmem_my_pe, void);
YSH_CALL(int, shmem_n_pes, void);
YSH_CALL(int, shmem_pe_accessible, int pe);
YSH_CALL(int, shmem_addr_accessible, const void* addr, int pe);
YSH_CALL(void*, shmem_ptr, const void* dest, int pe);
YSH_CALL(void, shmem_info_get_version, int* major, int* minor);
YSH_CALL(void, shmem_info_get_name, char* name);
YSH_CALL(void, shmem_pcontrol, int level, ...);

/* ---- The symmetric heap ---- */

YSH_CALL(void*, shmem_malloc, size_t bytes);
YSH_CALL(void*, shmem_malloc_with_hints, size_t bytes, long hints);
YSH_CALL(void*, shmem_calloc, size_t nelems, size_t bytes);
YSH_CALL(void*, shmem_align, size_t alignment, size_t bytes);
YSH_CALL(void*, shmem_realloc, void* ptr, size_t bytes);
YSH_CALL(void, shmem_free, void* ptr);

/* ---- Teams and contexts ---- */

YSH_CALL(int, shmem_team_my_pe, shmem_team_t team);
YSH_CALL(int, shmem_team_n_pes, shmem_team_t team);
YSH_CALL(int, shmem_team_get_config, shmem_team_t team, long config_mask, shmem_team_config_t* config);
YSH_CALL(int, shmem_team_translate_pe, shmem_team_t src_team, int src_pe, shmem_team_t dest_team);
YSH_CALL(int, shmem_team_split_strided, shmem_team_t parent_team, int start, int stride, int npes,
         const shmem_team_config_t* config, long config_mask, shmem_team_t* new_team);
YSH_CALL(int, shmem_team_split_2d, shmem_team_t parent_team, int xrange,
         const shmem_team_config_t* xaxis_config, long xaxis_mask, shmem_team_t* xaxis_team,
         const shmem_team_config_t* yaxis_config, long yaxis_mask, shmem_team_t* yaxis_team);
YSH_CALL(void, shmem_team_destroy, shmem_team_t team);
YSH_CALL(void*, shmem_team_ptr, shmem_team_t team, const void* dest, int pe); /* from OpenSHMEM 1.6 */

YSH_CALL(int, shmem_ctx_create, long options, shmem_ctx_t* ctx);
YSH_CALL(int, shmem_team_create_ctx, shmem_team_t team, long options, shmem_ctx_t* ctx);
YSH_CALL(void, shmem_ctx_destroy, shmem_ctx_t ctx);
YSH_CALL(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t* team);

/* ---- Order and completion ---- */

YSH_CALL(void, shmem_fence, void);
YSH_CALL(void, shmem_ctx_fence, shmem_ctx_t ctx);
YSH_CALL(void, shmem_quiet, void);
YSH_CALL(void, shmem_ctx_quiet, shmem_ctx_t ctx);

YSH_CALL(void, shmem_set_lock, long* lock);
YSH_CALL(int, shmem_test_lock, long* lock);
YSH_CALL(void, shmem_clear_lock, long* lock);

/* ---- Puts and gets ---- */

#define YSH_CONTIGUOUS(put, get, T) \
    YSH_CTX_CALL(void, put, T* dest, const T* source, size_t nelems, int pe); \
    YSH_CTX_CALL(void, get, T* dest, const T* source, size_t nelems, int pe); \
    YSH_CTX_CALL(void, put##_nbi, T* dest, const T* source, size_t nelems, int pe); \
    YSH_CTX_CALL(void, get##_nbi, T* dest, const T* source, size_t nelems, int pe); \
    YSH_CTX_CALL(void, put##_signal, T* dest, const T* source, size_t nelems, \
                 uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe); \
    YSH_CTX_CALL(void, put##_signal_nbi, T* dest, const T* source, size_t nelems, \
                 uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe);
#define YSH_STRIDED(iput, iget, T) \
    YSH_CTX_CALL(void, iput, T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe); \
    YSH_CTX_CALL(void, iget, T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe);
#define YSH_TYPED_TRANSFERS(N, T, a) \
    YSH_CONTIGUOUS(N##_put, N##_get, T) \
    YSH_STRIDED(N##_iput, N##_iget, T) \
    YSH_CTX_CALL(void, N##_p, T* dest, T value, int pe); \
    YSH_CTX_CALL(T, N##_g, const T* source, int pe);
#define YSH_SIZED_TRANSFERS(bits, bytes, a) \
    YSH_CONTIGUOUS(put##bits, get##bits, void) \
    YSH_STRIDED(iput##bits, iget##bits, void)

YSH_RMA(YSH_TYPED_TRANSFERS, _)
YSH_SIZES(YSH_SIZED_TRANSFERS, _)
YSH_CONTIGUOUS(putmem, getmem, void)

/* ---- Atomics ---- */

#define YSH_UPDATES(N, T, op) \
    YSH_CTX_CALL(void, N##_atomic##op, T* dest, T value, int pe); \
    YSH_CTX_CALL(T, N##_atomic_fetch##op, T* dest, T value, int pe); \
    YSH_CTX_CALL(void, N##_atomic_fetch##op##_nbi, T* fetch, T* dest, T value, int pe);
#define YSH_STANDARD_ATOMICS(N, T, a) \
    YSH_CTX_CALL(void, N##_atomic_inc, T* dest, int pe); \
    YSH_CTX_CALL(T, N##_atomic_fetch_inc, T* dest, int pe); \
    YSH_CTX_CALL(void, N##_atomic_fetch_inc_nbi, T* fetch, T* dest, int pe); \
    YSH_CTX_CALL(T, N##_atomic_compare_swap, T* dest, T cond, T value, int pe); \
    YSH_CTX_CALL(void, N##_atomic_compare_swap_nbi, T* fetch, T* dest, T cond, T value, int pe);
#define YSH_EXTENDED_ATOMICS(N, T, a) \
    YSH_CTX_CALL(T, N##_atomic_fetch, const T* source, int pe); \
    YSH_CTX_CALL(void, N##_atomic_fetch_nbi, T* fetch, const T* source, int pe); \
    YSH_CTX_CALL(void, N##_atomic_set, T* dest, T value, int pe); \
    YSH_CTX_CALL(T, N##_atomic_swap, T* dest, T value, int pe); \
    YSH_CTX_CALL(void, N##_atomic_swap_nbi, T* fetch, T* dest, T value, int pe);

YSH_AMO(YSH_STANDARD_ATOMICS, _)
YSH_EXTENDED_AMO(YSH_EXTENDED_ATOMICS, _)
YSH_AMO(YSH_UPDATES, _add)
YSH_BITWISE_AMO(YSH_UPDATES, _and)
YSH_BITWISE_AMO(YSH_UPDATES, _or)
YSH_BITWISE_AMO(YSH_UPDATES, _xor)

/* ---- Waits and tests ---- */

#define YSH_WAIT_ON_ONE(N, T, a) \
    YSH_CALL(void, shmem_##N##_wait_until, T* ivar, int cmp, T cmp_value); \
    YSH_CALL(int, shmem_##N##_test, T* ivar, int cmp, T cmp_value);
#define YSH_WATCH(result, name, T, ...) \
    YSH_CALL(result, name, T* ivars, size_t nelems, __VA_ARGS__, int cmp, T cmp_value); \
    YSH_CALL(result, name##_vector, T* ivars, size_t nelems, __VA_ARGS__, int cmp, T* cmp_values);
#define YSH_WAIT_ON_MANY(N, T, a) \
    YSH_WATCH(void, shmem_##N##_wait_until_all, T, const int* status) \
    YSH_WATCH(size_t, shmem_##N##_wait_until_any, T, const int* status) \
    YSH_WATCH(size_t, shmem_##N##_wait_until_some, T, size_t* indices, const int* status) \
    YSH_WATCH(int, shmem_##N##_test_all, T, const int* status) \
    YSH_WATCH(size_t, shmem_##N##_test_any, T, const int* status) \
    YSH_WATCH(size_t, shmem_##N##_test_some, T, size_t* indices, const int* status)

YSH_WAIT(YSH_WAIT_ON_ONE, _)
YSH_WAIT(YSH_WAIT_ON_MANY, _)
YSH_CALL(uint64_t, shmem_signal_fetch, const uint64_t* sig_addr);
YSH_CALL(uint64_t, shmem_signal_wait_until, uint64_t* sig_addr, int cmp, uint64_t cmp_value);

/* ---- Collectives over teams ---- */

YSH_CALL(void, shmem_barrier_all, void);
YSH_CALL(void, shmem_sync_all, void);
YSH_CALL(int, shmem_team_sync, shmem_team_t team);

#define YSH_COLLECTIVES(before, after, T) \
    YSH_CALL(int, before##broadcast##after, shmem_team_t team, T* dest, const T* source, size_t nelems, \
             int PE_root); \
    YSH_CALL(int, before##collect##after, shmem_team_t team, T* dest, const T* source, size_t nelems); \
    YSH_CALL(int, before##fcollect##after, shmem_team_t team, T* dest, const T* source, size_t nelems); \
    YSH_CALL(int, before##alltoall##after, shmem_team_t team, T* dest, const T* source, size_t nelems); \
    YSH_CALL(int, before##alltoalls##after, shmem_team_t team, T* dest, const T* source, \
             ptrdiff_t dst, ptrdiff_t sst, size_t nelems);
#define YSH_TYPED_COLLECTIVES(N, T, a) YSH_COLLECTIVES(shmem_##N##_, , T)
#define YSH_REDUCE(N, T, op) \
    YSH_CALL(int, shmem_##N##op##_reduce, shmem_team_t team, T* dest, const T* source, size_t nreduce);

YSH_RMA(YSH_TYPED_COLLECTIVES, _)
YSH_COLLECTIVES(shmem_, mem, void)
YSH_TEAM_REDUCTIONS(YSH_REDUCE)

/* ---- Deprecated: collectives over active sets ---- */

#define YSH_SET int PE_start, int logPE_stride, int PE_size
#define YSH_SET_COLLECTIVES(bits, bytes, a) \
    YSH_CALL(void, shmem_broadcast##bits, void* dest, const void* source, size_t nelems, int PE_root, \
             YSH_SET, long* pSync); \
    YSH_CALL(void, shmem_collect##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync); \
    YSH_CALL(void, shmem_fcollect##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync); \
    YSH_CALL(void, shmem_alltoall##bits, void* dest, const void* source, size_t nelems, YSH_SET, long* pSync); \
    YSH_CALL(void, shmem_alltoalls##bits, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst, \
             size_t nelems, YSH_SET, long* pSync);
#define YSH_TO_ALL(N, T, op) \
    YSH_CALL(void, shmem_##N##op##_to_all, T* dest, const T* source, int nreduce, YSH_SET, T* pWrk, long* pSync);

YSH_CALL(void, shmem_barrier, YSH_SET, long* pSync);
YSH_CALL(void, shmem_sync, YSH_SET, long* pSync);
YSH_SET_SIZES(YSH_SET_COLLECTIVES, _)
YSH_SET_REDUCTIONS(YSH_TO_ALL)

/* ---- Deprecated: earlier names ---- */

YSH_CALL(void, start_pes, int npes);
YSH_CALL(int, _my_pe, void);
YSH_CALL(int, _num_pes, void);
YSH_CALL(void*, shmalloc, size_t bytes);
YSH_CALL(void*, shmemalign, size_t alignment, size_t bytes);
YSH_CALL(void*, shrealloc, void* ptr, size_t bytes);
YSH_CALL(void, shfree, void* ptr);
YSH_CALL(void, shmem_wait, long* ivar, long cmp_value);
YSH_CALL(void, shmem_wait_until, long* ivar, int cmp, long cmp_value);

#define YSH_OLD_WAITS(N, T, a) YSH_CALL(void, shmem_##N##_wait, T* ivar, T cmp_value);
#define YSH_OLD_STANDARD_ATOMICS(N, T, a) \
    YSH_CALL(void, shmem_##N##_add, T* dest, T value, int pe); \
    YSH_CALL(T, shmem_##N##_fadd, T* dest, T value, int pe); \
    YSH_CALL(void, shmem_##N##_inc, T* dest, int pe); \
    YSH_CALL(T, shmem_##N##_finc, T* dest, int pe); \
    YSH_CALL(T, shmem_##N##_cswap, T* dest, T cond, T value, int pe);
#define YSH_OLD_EXTENDED_ATOMICS(N, T, a) \
    YSH_CALL(T, shmem_##N##_fetch, const T* source, int pe); \
    YSH_CALL(void, shmem_##N##_set, T* dest, T value, int pe); \
    YSH_CALL(T, shmem_##N##_swap, T* dest, T value, int pe);

YSH_OLD_WAIT(YSH_OLD_WAITS, _)
YSH_AMO(YSH_OLD_STANDARD_ATOMICS, _)
YSH_EXTENDED_AMO(YSH_OLD_EXTENDED_ATOMICS, _)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
