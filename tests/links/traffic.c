/* traffic ROUNDS [streams] | traffic STOP_FILE [idle]
 *
 * Keeps every kind of operation crossing the network, and checks that none is lost, repeated or reordered.
 * Runs for that many rounds, or until the file exists. Rank 0 appends a byte to "progress" each round.
 * With "idle", the ranks only wait for the file after the first round.
 * With "streams", they send nothing but streams of medium puts. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yasmin.h>

enum { WORDS = 1 << 17, PAGED_WORDS = 1 << 16, ADDS = 20, SMALL_PUTS = 200 };
enum { BLOCKS = 24, BLOCK_WORDS = 2500, BLOCKS_PER_FENCE = 6 };

struct part {
    uint64_t bulk[WORDS], counter, latest;
};

struct paged_part {
    uint64_t words[PAGED_WORDS];
};

static int rank, size, next, previous;
static uint64_t turn;
static uint64_t symmetric_counter;
static uint64_t blocks[BLOCKS][BLOCK_WORDS];
static shmem_ctx_t context;
static struct part* parts;
static struct paged_part* paged;
static struct {
    sci_mutex_t mutex;
    uint64_t count;
} * guarded;

static void expect(uint64_t found, uint64_t wanted, const char* what) {
    if (found == wanted) return;
    fprintf(stderr, "rank %d, round %lu: %s is %lu, not %lu\n", rank, turn, what, found, wanted);
    exit(1);
}

static uint64_t pattern(int writer, size_t index) { return (turn << 40) + ((uint64_t)writer << 32) + index; }

static void* create(size_t bytes, int kind) {
    void* base;
    sci_distr_seg_p segment;
    expect(sci_create_block_seg(sci_world(), &base, size, bytes, kind, &segment), SCI_OK, "a new segment");
    return base;
}

/* The large put is overwritten in part by a small one, which must not overtake it. */
static void send_all(void) {
    static uint64_t source[WORDS], values[SMALL_PUTS];
    for (size_t i = 0; i < WORDS; ++i) source[i] = pattern(rank, i);
    const uint64_t last = source[WORDS - 1];
    source[WORDS - 1] = 0;
    sci_memcpy_nb(parts[next].bulk, source, sizeof source);
    sci_memcpy(&parts[next].bulk[WORDS - 1], &last, sizeof last);
    for (size_t i = 0; i < SMALL_PUTS; ++i) {
        values[i] = pattern(rank, i);
        sci_memcpy_nb(&parts[next].latest, &values[i], sizeof *values);
    }
    for (uint64_t i = 0; i < ADDS; ++i) {
        expect(sci_atomic_add64(&parts[next].counter, 1), turn * ADDS + i, "the counter");
        expect(shmem_atomic_fetch_inc(context, &symmetric_counter, next), turn * ADDS + i,
               "the context's counter");
    }
    for (size_t i = 0; i < PAGED_WORDS; ++i) paged[rank].words[i] = pattern(rank, i);
    sci_mutex_lock(&guarded->mutex);
    ++guarded->count;
    sci_mutex_unlock(&guarded->mutex);
}

static void check_all(void) {
    static uint64_t fetched[WORDS];
    sci_memcpy(fetched, parts[next].bulk, sizeof fetched);
    for (size_t i = 0; i < WORDS; ++i) {
        expect(parts[rank].bulk[i], pattern(previous, i), "a word that was put");
        expect(fetched[i], pattern(rank, i), "a word that was fetched");
    }
    expect(parts[rank].latest, pattern(previous, SMALL_PUTS - 1), "the last small put");
    for (size_t i = 0; i < PAGED_WORDS; ++i)
        expect(paged[next].words[i], pattern(next, i), "a word of a page");
    expect(guarded->count, (turn + 1) * size, "the count under the lock");
}

/* The puts between two fences may land in any order. Whoever sees one after a fence must see all before it,
 * and of two puts to the same block the later must stay. */
static void stream_blocks(void) {
    static uint64_t source[BLOCKS][BLOCK_WORDS], overwritten[BLOCK_WORDS];
    for (size_t block = 0; block < BLOCKS; ++block) {
        for (size_t i = 0; i < BLOCK_WORDS; ++i)
            source[block][i] = pattern(rank, block * BLOCK_WORDS + i + 1);
    }
    for (size_t block = 0; block < BLOCKS; ++block) {
        if (block % BLOCKS_PER_FENCE == 0) shmem_ctx_fence(context);
        if (block == turn % BLOCKS) shmem_put_nbi(context, blocks[block], overwritten, BLOCK_WORDS, next);
        shmem_put_nbi(context, blocks[block], source[block], BLOCK_WORDS, next);
    }
    for (size_t seen = BLOCKS_PER_FENCE; seen < BLOCKS; seen += BLOCKS_PER_FENCE) {
        shmem_wait_until(&blocks[seen][0], SHMEM_CMP_EQ, pattern(previous, seen * BLOCK_WORDS + 1));
        for (size_t block = seen - BLOCKS_PER_FENCE; block < seen; ++block)
            expect(blocks[block][BLOCK_WORDS - 1], pattern(previous, (block + 1) * BLOCK_WORDS),
                   "a block before a fence");
    }
    shmem_ctx_quiet(context);
    shmem_barrier_all();
    for (size_t i = 0; i < BLOCKS * BLOCK_WORDS; ++i)
        expect(blocks[i / BLOCK_WORDS][i % BLOCK_WORDS], pattern(previous, i + 1), "a word of a block");
}

static int32_t goes_on(char** argv, int idles) {
    FILE* progress = fopen("progress", "a");
    if (!progress || fputc('.', progress) == EOF || fclose(progress) != 0) exit(2);
    const uint64_t rounds = strtoul(argv[1], NULL, 10);
    while (idles && access(argv[1], F_OK) != 0) usleep(20000);
    return rounds > 0 ? turn + 1 < rounds : access(argv[1], F_OK) != 0;
}

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    sci_init(&argc, &argv);
    shmem_init();
    expect(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0, "a new context");
    rank = sci_get_rank(sci_world());
    size = sci_get_groupsize(sci_world());
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    parts = create(sizeof *parts, SCI_EXPLICIT);
    paged = create(sizeof *paged, SCI_COHERENT);
    guarded = create(sizeof *guarded, SCI_COHERENT);
    const char* mode = argc > 2 ? argv[2] : "";
    for (int32_t again = 1; again; ++turn) {
        stream_blocks();
        if (strcmp(mode, "streams") != 0) {
            send_all();
            sci_barrier(sci_world());
            check_all();
        }
        sci_barrier(sci_world());
        if (rank == 0) again = goes_on(argv, strcmp(mode, "idle") == 0);
        sci_broadcast(sci_world(), &again, sizeof again, 0);
    }
    if (rank == 0) printf("all %lu rounds were right\n", turn);
}
