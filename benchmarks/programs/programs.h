/* Each program sets up its data, does its work between the two timer calls, and checks the outcome. None is
 * tuned for pages or for hosts. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "../team/locks.h"
#include "../team/team.h"

void bfs(void), bystander(void), cg_large(void), cg_small(void), columns(void), hash_atomic(void),
    hash_buckets(void), hash_striped(void), particles(void), pipeline(void), queue(void), rings(void),
    short_steps(void), stealing(void), tree(void), union_find(void);

/* The usual amount of work, times the percentage on the command line. At least 1. */
size_t scaled(size_t usual);

/* Spins until the word is at least `value`. */
void await_count(const atomic_long* word, long value);

/* The word at a place in a made-up text, from 1 to `vocabulary`. Low ones are more frequent. */
static inline uint32_t word_at(uint64_t place, uint32_t vocabulary) {
    const uint64_t bits = random_bits(place);
    return 1 + (uint32_t)((bits * bits >> 32) * vocabulary >> 32);
}

/* What a word adds to a table's checksum each time that it is counted. */
static inline double weight_of(uint32_t word) { return random_bits(word) >> 12; }

/* Collective. Checks the sum of the workers' checksums against the first `length` words of the text. */
static inline void check_word_counts(double own_checksum, size_t length, uint32_t vocabulary) {
    FOR_OWN(place, length) own_checksum -= weight_of(word_at(place, vocabulary));
    check(sum_of(own_checksum) == 0, "the counts of the words");
}
