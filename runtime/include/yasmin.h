/* Yasmin: shared memory across a cluster.
 *
 * A result of type int is 0 or an SCI_ERR_*, unless said otherwise. Misuse is not returned: it ends the job
 * with a message, unless sci_set_errors says otherwise. Every call is thread-safe, but only one thread of a
 * rank may be in a collective call on the same group at a time. A collective call that fails on one member
 * gives the same error on all. A handle is valid only in the rank that got it. */
#ifndef YASMIN_H
#define YASMIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

enum {
    SCI_OK = 0,
    SCI_ERR_ARGUMENT = -1, /* misuse: a bad argument or handle */
    SCI_ERR_STATE = -2,    /* misuse: before sci_init, after sci_finalize, or a lock that is not held */
    SCI_ERR_NO_MEMORY = -3,
    SCI_ERR_MISMATCH = -4, /* misuse: the members made different collective calls */
    SCI_ERR_BUSY = -5,
    SCI_ERR_TIMEOUT = -6,
    SCI_ERR_SYSTEM = -7 /* the cause is on standard error */
};

const char* sci_strerror(int code);
/* The full message of this thread's last error other than SCI_ERR_BUSY and SCI_ERR_TIMEOUT, or "". It lasts
 * until the thread's next such error. */
const char* sci_last_error(void);

/* Says what misuse does in this rank from now on, in place of YASMIN_ERRORS, and returns what it did before.
 * May be called before sci_init. A call that has no way to return an error always ends the job. */
typedef enum { SCI_ERRORS_ABORT, SCI_ERRORS_RETURN } sci_errors_t;
sci_errors_t sci_set_errors(sci_errors_t mode);

/* ---- The job ---- */

/* Both arguments may be NULL. Alone, a program is rank 0 of 1. */
int sci_init(int* argc, char*** argv);
/* Waits for every rank; shared memory is then gone. Also happens at exit with status 0. */
int sci_finalize(void);
/* In place of sci_finalize: leaves that to the exit, and waits for nobody. */
int sci_finalize_at_exit(void);
/* Ends every rank at once with this status. */
void sci_abort(int status) __attribute__((noreturn));
/* The same with status 1 and a message. However many ranks call it, the job prints one of their messages. */
void sci_abort_with(const char* message) __attribute__((noreturn));

/* Starts the runtime without a launcher's help, as sci_init_mpi does. `all_gather` must give every
 * rank the `bytes` bytes of each, in the order of the ranks, and return 0. */
typedef int (*sci_all_gather_fn)(const void* mine, void* all, size_t bytes, void* context);
int sci_init_with(int rank, int size, sci_all_gather_fn all_gather, void* context);

/* ---- Groups ---- */

typedef struct sci_group* sci_group_p;

/* NULL before sci_init, after sci_finalize and in a forked child. */
sci_group_p sci_world(void);
/* These two return the number. */
int sci_get_rank(sci_group_p group);
int sci_get_groupsize(sci_group_p group);

/* Collective over parent. A rank that is left out, or whose colour is negative, gets NULL. */
int sci_group_create(sci_group_p parent, int count, const int* ranks, sci_group_p* group);
int sci_group_split(sci_group_p parent, int color, int key, sci_group_p* group);
/* Groups the ranks that share something, in the parent's order. A rank that lacks it gets NULL. */
enum {
    SCI_SPLIT_SHARED = 1, /* memory in hardware, that is, a host; `what` is NULL */
    SCI_SPLIT_FILEPATH,   /* one instance of a folder or file that they can write to: "/scratch" */
    SCI_SPLIT_DEVICE,     /* one device: "eth0", "mlx5_0", "/dev/nvidia0" */
    SCI_SPLIT_LOCALE      /* "numa", "socket" or "l3", if they are bound within one; "subnet" */
};
int sci_group_split_type(sci_group_p parent, int type, const char* what, sci_group_p* group);
/* Collective. The group's segments and heaps must be destroyed first. */
int sci_group_free(sci_group_p group);

enum { SCI_GROUP_IDENTICAL, SCI_GROUP_SIMILAR /* the same members in another order */, SCI_GROUP_UNEQUAL };
int sci_group_compare(sci_group_p one, sci_group_p other, int* result);
/* Gives -1 for a rank that is not in `to`. */
int sci_group_translate(sci_group_p from, int rank, sci_group_p to, int* result);

/* ---- Collectives ---- */

typedef enum {
    SCI_INT32,
    SCI_UINT32,
    SCI_INT64,
    SCI_UINT64,
    SCI_FLOAT,
    SCI_DOUBLE,
    SCI_INT8,
    SCI_UINT8,
    SCI_INT16,
    SCI_UINT16,
    SCI_BOOL, /* a sum is true if any value is, and a product if all are */
    SCI_LONG_DOUBLE,
    SCI_FLOAT_COMPLEX, /* complex numbers have only sums and products */
    SCI_DOUBLE_COMPLEX,
    SCI_LONG_DOUBLE_COMPLEX
} sci_type_t;
/* The last three are bitwise, for integers and SCI_BOOL. */
typedef enum { SCI_SUM, SCI_PRODUCT, SCI_MIN, SCI_MAX, SCI_AND, SCI_OR, SCI_XOR } sci_op_t;

int sci_barrier(sci_group_p group);
int sci_broadcast(sci_group_p group, void* buffer, size_t bytes, int root);
/* Every member gets the same result, to the bit. `in` may be `out`. */
int sci_reduce(sci_group_p group, const void* in, void* out, size_t count, sci_type_t type, sci_op_t op);
int sci_allgather(sci_group_p group, const void* mine, size_t bytes, void* all);
/* Block i of `send` goes to member i, and block i of `receive` comes from it. The buffers must not overlap.
 */
int sci_alltoall(sci_group_p group, const void* send, void* receive, size_t bytes_each);
/* The same with a size for each member. The blocks follow each other with no gaps. */
int sci_alltoallv(sci_group_p group, const void* send, const size_t* send_bytes, void* receive,
                  const size_t* receive_bytes);

/* A counter that hands out loop indices. Creating and destroying it are collective. */
typedef struct sci_counter* sci_counter_p;
int sci_counter_create(sci_group_p group, sci_counter_p* counter);
/* Claims `count` indices, and returns the first of them. The counter starts at 0. */
int64_t sci_counter_next(sci_counter_p counter, int64_t count);
/* Collective: waits for all members, and starts again at 0. */
int sci_counter_reset(sci_counter_p counter);
int sci_counter_destroy(sci_counter_p counter);

/* ---- Posted calls ----
 * Runs `function` in that rank of the world, on a copy of the bytes that is aligned to 8 and lasts for the
 * call. Both ranks must have loaded the same build of the program or library that holds the function.
 *
 * Calls travel in batches. sci_post may wait for room, and runs incoming calls meanwhile. Functions run only
 * inside sci_post and collective calls, one at a time and never nested. They must not wait for a lock, a
 * signal or a collective call. Their own posts never wait, and may exceed the bound on buffers. A barrier of
 * the world, and finalising, return only when all posts have run, posts of posts too. */

typedef void (*sci_post_fn)(const void* argument, size_t size);
int sci_post(int rank, sci_post_fn function, const void* argument, size_t size);
/* For a posted function, which passes its own argument: that of the call so many after this one, if it has
 * arrived with it and all up to it have the same function and size. Else NULL. It serves to prefetch. */
const void* sci_post_peek(const void* argument, size_t ahead);

/* ---- Segments ---- */

typedef struct sci_distr_seg* sci_distr_seg_p;

enum {
    SCI_COHERENT = 0, /* behaves as the memory of one machine */
    SCI_RELEASE = 1,  /* the same, for accesses that the library's locks, barriers and atomics put in order */
    SCI_EXPLICIT = 2  /* loads and stores on its own host; sci_memcpy and sci_atomic_* elsewhere */
};

/* Collective. Rank i is home to sizes[i] bytes; the parts follow each other with no padding,
 * start zeroed, and lie at the same address in every member. */
int sci_create_distr_seg(sci_group_p group, void** base, const size_t* sizes, sci_distr_seg_p* segment);
int sci_create_distr_seg_as(sci_group_p group, void** base, const size_t* sizes, int kind,
                            sci_distr_seg_p* segment);
/* Collective. `count` elements of `size` bytes, in one run for each member, as even as can be. */
int sci_create_block_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                         sci_distr_seg_p* segment);
/* The same, but the runs meet at page boundaries, so that no page holds elements of two members. */
int sci_create_aligned_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                           sci_distr_seg_p* segment);
/* Collective. `count` blocks of `size` bytes, dealt to the members in turn. */
int sci_create_cyclic_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                          sci_distr_seg_p* segment);
int sci_destroy_distr_seg(sci_distr_seg_p segment);

/* The member that is home to the byte at `address`. Outside the segment SCI_ERR_ARGUMENT, which is no misuse.
 */
int sci_get_home(sci_distr_seg_p segment, const void* address);
/* A member's part or, in a cyclic segment, its first block. */
int sci_get_part(sci_distr_seg_p segment, int rank, void** start, size_t* size);
int sci_get_own_part(sci_distr_seg_p segment, void** start, size_t* size);

/* ---- Heaps ---- */

/* Collective over the world. A first size: the heap grows. */
int sci_heap_create(size_t bytes_per_rank);

/* In place of a rank, as a block's home. In an SCI_EXPLICIT heap both mean any rank of the caller's host. */
enum {
    /* The caller while its host has room; then any rank, or all hosts for a large block. */
    SCI_HOME_ANY = INT32_MIN,
    /* The hosts in turn, 1 MiB at a time. For a block no larger than that, or on one host, SCI_HOME_ANY. */
    SCI_HOME_INTERLEAVED = INT32_MIN + 1
};

/* Not collective. The block's home is `rank`, counted modulo the job's size. NULL if memory has run out. */
void* sci_heap_malloc(int rank, size_t size);
void* sci_heap_calloc(int rank, size_t count, size_t size);
void* sci_heap_aligned_alloc(int rank, size_t alignment, size_t size);
/* These three take a block of any heap, from any rank, and end the job if it is freed already. It keeps its
 * heap, and with sci_heap_realloc its home. */
void* sci_heap_realloc(void* block, size_t size);
void* sci_heap_realloc_at(void* block, int rank, size_t size);
void sci_heap_free(void* block);
/* The member of its heap's group that is home to a byte of a block, or a negative SCI_ERR_*. */
int sci_heap_get_home(const void* address);

/* A heap of a group's own, in memory of any kind. Creating and destroying it are collective. */
typedef struct sci_heap* sci_heap_p;
int sci_group_heap_create(sci_group_p group, size_t bytes_per_rank, int kind, sci_heap_p* heap);
void* sci_group_heap_malloc(sci_heap_p heap, int rank, size_t size);
void* sci_group_heap_calloc(sci_heap_p heap, int rank, size_t count, size_t size);
void* sci_group_heap_aligned_alloc(sci_heap_p heap, int rank, size_t alignment, size_t size);
int sci_group_heap_destroy(sci_heap_p heap);
/* A handle is private to a rank. An id is the same in all members, and never 0, so it may lie in shared
 * memory. */
typedef uint32_t sci_heap_id_t;
sci_heap_id_t sci_group_heap_get_id(sci_heap_p heap);
sci_heap_p sci_group_heap_find(sci_heap_id_t id);

/* ---- Retiring ----
 * In place of the calls that destroy, in every member. These wait for no other rank, and may come in any
 * order. The others go on using the object, with the caller's part of it, and it is destroyed when all have
 * retired it. */

int sci_retire_distr_seg(sci_distr_seg_p segment);
int sci_group_heap_retire(sci_heap_p heap);
int sci_counter_retire(sci_counter_p counter);
int sci_group_retire(sci_group_p group);

/* ---- Copies and atomics ---- */

/* Any mix of private and shared memory. On return `from` may be reused. */
void* sci_memcpy(void* to, const void* from, size_t size);
/* Starts a copy. Leave both ranges alone until sci_flush or sci_barrier. */
int sci_memcpy_nb(void* to, const void* from, size_t size);
/* This thread's earlier writes and copies are visible to all. */
int sci_flush(void);
/* A hint that this host will soon read or write these bytes of one segment or heap. Returns at once. */
int sci_prefetch(const void* address, size_t size, int for_writing);

/* Atomic on an aligned word in memory of any kind. Each returns what the word held before. */
#define SCI_DECLARE_ATOMICS(bits)                                                    \
    uint##bits##_t sci_atomic_load##bits(const volatile void* word);                 \
    uint##bits##_t sci_atomic_swap##bits(volatile void* word, uint##bits##_t value); \
    uint##bits##_t sci_atomic_add##bits(volatile void* word, uint##bits##_t value);  \
    uint##bits##_t sci_atomic_and##bits(volatile void* word, uint##bits##_t value);  \
    uint##bits##_t sci_atomic_or##bits(volatile void* word, uint##bits##_t value);   \
    uint##bits##_t sci_atomic_xor##bits(volatile void* word, uint##bits##_t value);  \
    uint##bits##_t sci_atomic_cas##bits(volatile void* word, uint##bits##_t expected, uint##bits##_t value);
SCI_DECLARE_ATOMICS(32)
SCI_DECLARE_ATOMICS(64)
#undef SCI_DECLARE_ATOMICS

/* ---- Locks ----
 * Plain structs that live in shared memory of any kind. All zeroes is ready to use, and nothing needs
 * destroying. Waiters are served in turn. A try form gives SCI_ERR_BUSY, and a timed form
 * SCI_ERR_TIMEOUT once `seconds` have passed. */

typedef struct {
    uint64_t opaque;
} sci_mutex_t;
typedef struct {
    uint64_t opaque;
} sci_rwlock_t;
typedef struct {
    uint64_t opaque;
} sci_cond_t;

int sci_mutex_lock(sci_mutex_t* mutex);
int sci_mutex_trylock(sci_mutex_t* mutex);
int sci_mutex_timedlock(sci_mutex_t* mutex, double seconds);
int sci_mutex_unlock(sci_mutex_t* mutex);

int sci_rwlock_rdlock(sci_rwlock_t* lock);
int sci_rwlock_tryrdlock(sci_rwlock_t* lock);
int sci_rwlock_timedrdlock(sci_rwlock_t* lock, double seconds);
int sci_rwlock_wrlock(sci_rwlock_t* lock);
int sci_rwlock_trywrlock(sci_rwlock_t* lock);
int sci_rwlock_timedwrlock(sci_rwlock_t* lock, double seconds);
int sci_rwlock_unlock(sci_rwlock_t* lock);

/* A wait may end without a signal, so check the condition in a loop. */
int sci_cond_wait(sci_cond_t* cond, sci_mutex_t* mutex);
int sci_cond_timedwait(sci_cond_t* cond, sci_mutex_t* mutex, double seconds);
int sci_cond_signal(sci_cond_t* cond);
int sci_cond_broadcast(sci_cond_t* cond);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
