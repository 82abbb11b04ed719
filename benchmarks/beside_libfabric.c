/* Two PEs on two hosts time the same operations through OpenSHMEM and through libfabric called directly.
 * Run it with YASMIN_TRANSPORT=ofi, FI_PROVIDER and YASMIN_INTERFACES, so that both take the same path. */
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

enum { TRIPS = 400, MIB = 1 << 20, MIBS = 16, ROUNDS = 15, KEY = 1 };

static struct {
    volatile long flag;
    long word;
    char block[MIB];
} memory;
static char source[MIB];
static int me, other;
static long turn;

static struct fid_ep* endpoint;
static struct fid_cq* completions;
static fi_addr_t peer;

static void check(long result, const char* call) {
    if (result >= 0) return;
    fprintf(stderr, "%s: %s\n", call, fi_strerror((int)-result));
    exit(1);
}
#define CHECK(call) check(call, #call)

static long progress(void) {
    struct fi_cq_entry entry;
    const long count = fi_cq_read(completions, &entry, 1);
    if (count != -FI_EAGAIN) check(count, "fi_cq_read");
    return count > 0;
}

#define POST(call) \
    while ((call) == -FI_EAGAIN) progress()
#define COMPLETE(call)        \
    do {                      \
        POST(call);           \
        while (!progress()) { \
        }                     \
    } while (0)

/* Tells whether the provider has atomics. */
static int open_fabric(void) {
    static char names[2][128];
    struct fi_info *hints = fi_allocinfo(), *info;
    const int has_atomics = strstr(getenv("FI_PROVIDER"), "rxm") != NULL;
    hints->caps = FI_MSG | FI_RMA | (has_atomics ? FI_ATOMIC : 0);
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->name = strdup(getenv("YASMIN_INTERFACES"));
    CHECK(fi_getinfo(FI_VERSION(1, 15), NULL, NULL, 0, hints, &info));

    struct fid_fabric* fabric;
    struct fid_domain* domain;
    struct fid_av* addresses;
    struct fid_mr* region;
    CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
    CHECK(fi_domain(fabric, info, &domain, NULL));
    CHECK(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &completions, NULL));
    CHECK(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL));
    CHECK(fi_endpoint(domain, info, &endpoint, NULL));
    CHECK(fi_ep_bind(endpoint, &addresses->fid, 0));
    CHECK(fi_ep_bind(endpoint, &completions->fid, FI_TRANSMIT | FI_RECV));
    CHECK(fi_enable(endpoint));
    CHECK(fi_mr_reg(domain, &memory, sizeof memory, FI_REMOTE_READ | FI_REMOTE_WRITE, 0, KEY, 0, &region,
                    NULL));
    CHECK(fi_getname(&endpoint->fid, names[me], &(size_t){sizeof *names}));
    shmem_putmem(names[me], names[me], sizeof *names, other);
    shmem_barrier_all();
    CHECK(fi_av_insert(addresses, names[other], 1, &peer, 0, NULL));
    return has_atomics;
}

static uint64_t offset_of(const volatile void* address) {
    return (const volatile char*)address - (char*)&memory;
}

static void direct_signal(void) {
    POST(fi_inject_write(endpoint, &turn, 8, peer, offset_of(&memory.flag), KEY));
}
static void direct_await(void) {
    while (memory.flag < turn) progress();
}
static void direct_send(void) { POST(fi_inject(endpoint, &turn, 8, peer)); }
static void direct_receive(void) { COMPLETE(fi_recv(endpoint, source, 8, NULL, FI_ADDR_UNSPEC, NULL)); }
static void our_signal(void) { shmem_long_p((long*)&memory.flag, turn, other); }
static void our_await(void) { shmem_long_wait_until((long*)&memory.flag, SHMEM_CMP_GE, turn); }

static void direct_get(void) {
    COMPLETE(fi_read(endpoint, source, 8, NULL, peer, offset_of(&memory.word), KEY, NULL));
}
static void our_get(void) { shmem_long_g(&memory.word, other); }

static void direct_add(void) {
    COMPLETE(fi_fetch_atomic(endpoint, &turn, 1, NULL, source, NULL, peer, offset_of(&memory.word), KEY,
                             FI_UINT64, FI_SUM, NULL));
}
static void our_add(void) { shmem_long_atomic_fetch_add(&memory.word, turn, other); }

static void direct_put_mib(void) {
    const struct fi_msg_rma message = {.msg_iov = &(struct iovec){source, MIB},
                                       .iov_count = 1,
                                       .addr = peer,
                                       .rma_iov = &(struct fi_rma_iov){offset_of(memory.block), MIB, KEY},
                                       .rma_iov_count = 1};
    COMPLETE(fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE));
}
static void our_put_mib(void) {
    shmem_putmem(memory.block, source, MIB, other);
    shmem_quiet();
}

static void direct_get_mib(void) {
    COMPLETE(fi_read(endpoint, source, MIB, NULL, peer, offset_of(memory.block), KEY, NULL));
}
static void our_get_mib(void) { shmem_getmem(source, memory.block, MIB, other); }

struct Way {
    void (*signal)(void), (*await)(void);
    void (*operation)(void); /* without one, the ping-pong itself is timed */
};

/* PE 1 serves while it waits for the last ping-pong. */
static double time_one_round(struct Way way, int count) {
    const double start = now();
    for (int i = 0; me == 0 && way.operation && i < count; ++i) way.operation();
    for (int i = 0; i < (way.operation ? 1 : count); ++i) {
        ++turn;
        if (me == 0) way.signal();
        way.await();
        if (me == 1) way.signal();
    }
    return (now() - start) / count;
}

static void compare(const char* name, int count, void (*operation)(void), struct Way direct) {
    double our_times[ROUNDS], direct_times[ROUNDS];
    for (int i = 0; i < ROUNDS; ++i) {
        our_times[i] = time_one_round((struct Way){our_signal, our_await, operation}, count);
        direct_times[i] = time_one_round(direct, count);
    }
    if (me != 0) return;
    printf("%s %g\ndirect_%s %g\n", name, median_of(our_times, ROUNDS), name,
           median_of(direct_times, ROUNDS));
}

static struct Way by_writes(void (*operation)(void)) {
    return (struct Way){direct_signal, direct_await, operation};
}

int main(void) {
    shmem_init();
    me = shmem_my_pe();
    other = 1 - me;
    memset(source, 1, MIB);
    const int has_atomics = open_fabric();
    compare("ping_pong", TRIPS, NULL, by_writes(NULL));
    compare("messages", TRIPS, NULL, (struct Way){direct_send, direct_receive, NULL});
    compare("get", TRIPS, our_get, by_writes(direct_get));
    if (has_atomics) compare("add", TRIPS, our_add, by_writes(direct_add));
    compare("put_mib", MIBS, our_put_mib, by_writes(direct_put_mib));
    compare("get_mib", MIBS, our_get_mib, by_writes(direct_get_mib));
    shmem_finalize();
}
