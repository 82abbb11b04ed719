/* Uses much memory:  filling CASE [MIB [KIND]]. Rank 0 prints "ok", or a rank prints "refused". */
#include <sys/mman.h>
#include <unistd.h>

#include "../runtime/subject.h"

static size_t bytes;
static int kind;

/* With a part of `bytes` for each rank. Exits if it is refused. */
static char* segment(int of_kind, size_t each) {
    void* base;
    sci_distr_seg_p handle;
    const int result = sci_create_block_seg(sci_world(), &base, each * ranks, 1, of_kind, &handle);
    if (result == SCI_OK) return base;
    CHECK(result == SCI_ERR_NO_MEMORY);
    if (rank == 0) puts("refused");
    exit(sci_finalize());
}

static void expect(const char* part, size_t size, char value) {
    char page[PAGE];
    for (size_t at = 0; at < size; at += PAGE) {
        if (kind == SCI_EXPLICIT) sci_memcpy(page, part + at, 1);
        CHECK((kind == SCI_EXPLICIT ? page[0] : part[at]) == value);
    }
}

static void use_private_memory(size_t size) {
    char* start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    for (size_t at = 0; at < size; at += MIB) {
        memset(start + at, 1, MIB);
        usleep(2000); /* leaves the server a processor, on a busy machine too */
    }
}

/* Each rank writes its own part, reads all, and then writes the next rank's. */
static void sweep(void) {
    char* all = segment(kind, bytes);
    memset(all + rank * bytes, 1, bytes);
    barrier();
    if (kind == SCI_EXPLICIT) return expect(all + (rank + 1) % ranks * bytes, MIB, 1);
    expect(all, bytes * ranks, 1);
    barrier();
    memset(all + (rank + 1) % ranks * bytes, 2, bytes);
    barrier();
    expect(all + rank * bytes, bytes, 2);
}

/* Allocates until it is refused, again and again, from the last rank's part. */
static void heap(void) {
    MUST(sci_heap_create(0));
    size_t got = 0;
    for (char* block; rank == 0 && (block = sci_heap_malloc(ranks - 1, MIB)); got += MIB)
        memset(block, 1, MIB);
    for (int again = 0; rank == 0 && again < 100; ++again) CHECK(!sci_heap_malloc(ranks - 1, 16 * MIB));
    CHECK(rank != 0 || got >= bytes);
}

/* Leaves `bytes` of written pages in each host's cache, and returns the part that another host has written.
 */
static char* fill_cache(void) {
    char* all = segment(kind, bytes);
    memset(all + rank * bytes, 1, bytes);
    barrier();
    memset(all + (rank + 1) % ranks * bytes, 2, bytes);
    return all + rank * bytes;
}

/* The server does not see the pages of an explicit segment being touched. */
static void home_after_cache(void) {
    const char* own = fill_cache();
    memset(segment(SCI_EXPLICIT, bytes) + rank * bytes, 3, bytes);
    barrier();
    expect(own, bytes, 2);
}

static void private_after_cache(void) {
    char* all = segment(kind, bytes);
    memset(all + rank * bytes, 1, bytes);
    barrier();
    expect(all, bytes * ranks, 1);
    use_private_memory(bytes * 5 / 4);
    barrier();
    expect(all, bytes * ranks, 1);
}

static void private_after_heap(void) {
    MUST(sci_heap_create(0));
    for (int round = 0; round < 4; ++round) {
        char* const block = sci_heap_malloc(rank, bytes);
        CHECK(block);
        sci_heap_free(memset(block, 1, bytes));
    }
    use_private_memory(bytes);
}

static void home_after_private(void) {
    use_private_memory(bytes);
    sweep();
}

/* Rank 0 goes over the last rank's part: first writing, and then reading. */
static void go_over(int passes) {
    char* last = segment(kind, bytes) + (ranks - 1) * bytes;
    if (rank == ranks - 1) memset(last, 2, bytes);
    barrier();
    if (rank == 0) memset(last, 1, bytes);
    barrier();
    for (int pass = 1; rank != ranks - 1 && pass < passes; ++pass) expect(last, bytes, 1);
}
static void stream(void) { go_over(2); }
static void loop(void) { go_over(6); }

static void exhaust(void) {
    if (rank == ranks - 1) use_private_memory(bytes);
}

/* Makes the file "idle", and waits to be ended. */
static void idle(void) {
    barrier();
    fclose(fopen("idle", "w"));
    pause();
}

int main(int argc, char** argv) {
    const struct Case cases[] = {
        {"sweep", sweep},
        {"heap", heap},
        {"home_after_cache", home_after_cache},
        {"private_after_cache", private_after_cache},
        {"private_after_heap", private_after_heap},
        {"home_after_private", home_after_private},
        {"stream", stream},
        {"loop", loop},
        {"exhaust", exhaust},
        {"idle", idle},
    };
    CHECK(argc > 2);
    bytes = strtoul(argv[2], NULL, 10) * MIB;
    kind = argc > 3 ? (int)strtol(argv[3], NULL, 10) : SCI_COHERENT;
    argc = 2;
    const int status = RUN_CASES(cases);
    if (rank == 0) puts("ok");
    return status;
}
