#include "job.h"

#include <inttypes.h>

enum { MOST_SEGMENTS = 64 };

uint64_t seed;
int round_number, threads;
Random common;

static sci_distr_seg_p created[MOST_SEGMENTS];
static size_t created_count;

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t hash(uint64_t one, uint64_t other) { return mix(mix(mix(seed) + one) + other); }
size_t below(Random* random, size_t limit) { return mix(random->state++) % limit; }
bool one_in(Random* random, size_t cases) { return below(random, cases) == 0; }
int any_kind(Random* random) { return (int)below(random, KINDS); }
double any_timeout(Random* random) { return 1e-6 * (double)ONE_OF(random, 0, 30, 200, 2000); }

void expect_equal(const char* file, int line, const char* what, uint64_t found, uint64_t wanted) {
    if (found == wanted) return;
    char text[300];
    snprintf(text, sizeof text, "seed %" PRIu64 ", round %d: %s is %#" PRIx64 ", not %#" PRIx64, seed,
             round_number, what, found, wanted);
    fail_check(file, line, text);
}

void sum_over_ranks(void* values, size_t count) {
    MUST(sci_reduce(sci_world(), values, values, count, SCI_UINT64, SCI_SUM));
}

void* create_segment(sci_group_p group, Random* random, size_t size, int kind, sci_distr_seg_p* segment) {
    const size_t words = size / 8 + 1, members = sci_get_groupsize(group); /* no word has two homes */
    void* base;
    if (one_in(random, 3)) {
        MUST(sci_create_block_seg(group, &base, words, 8, kind, segment));
    } else if (one_in(random, 2)) {
        const size_t block = ONE_OF(random, 1000, PAGE, 5 * PAGE);
        MUST(sci_create_cyclic_seg(group, &base, size / block + 1, block, kind, segment));
    } else {
        size_t sizes[MOST_THREADS] = {0};
        for (size_t left = words, share; left > 0; left -= share) {
            share = 1 + below(random, left);
            sizes[below(random, members)] += 8 * share;
        }
        MUST(sci_create_distr_seg_as(group, &base, sizes, kind, segment));
    }
    return base;
}

void* new_segment(size_t size, int kind) {
    CHECK(created_count < MOST_SEGMENTS);
    return create_segment(sci_world(), &common, size, kind, &created[created_count++]);
}

void destroy_segments(void) {
    while (created_count > 0) MUST(sci_destroy_distr_seg(created[--created_count]));
}

void copy(Random* random, int kind, void* to, const void* from, size_t size) {
    if (kind != SCI_EXPLICIT && !one_in(random, 3)) {
        memcpy(to, from, size);
    } else if (one_in(random, 8)) {
        MUST(sci_memcpy_nb(to, from, size));
        MUST(sci_flush());
    } else {
        CHECK(sci_memcpy(to, from, size) == to);
    }
}

static void write_pattern(unsigned char* to, size_t size, uint64_t key, size_t offset) {
    const uint64_t start = hash(key, 0);
    for (size_t i = 0; i < size; ++i) {
        const uint64_t bits = (start + offset + i) * 0x9e3779b97f4a7c15U;
        to[i] = key == ZEROES ? 0 : (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U >> 56;
    }
}

void store_pattern(Random* random, int kind, void* to, size_t size, uint64_t key, size_t offset) {
    unsigned char* bytes = malloc(size);
    CHECK(bytes);
    write_pattern(bytes, size, key, offset);
    copy(random, kind, to, bytes, size);
    free(bytes);
}

void expect_bytes(const char* file, int line, Random* random, int kind, const void* from, size_t size,
                  uint64_t key, size_t offset) {
    unsigned char *found = malloc(size), *wanted = malloc(size);
    CHECK(found && wanted);
    copy(random, kind, found, from, size);
    write_pattern(wanted, size, key, offset);
    for (size_t i = 0; i < size; ++i) {
        if (found[i] == wanted[i]) continue;
        char what[100];
        snprintf(what, sizeof what, "byte %zu of %zu at %p, in memory of kind %d,", i, size, from, kind);
        expect_equal(file, line, what, found[i], wanted[i]);
    }
    free(found);
    free(wanted);
}
