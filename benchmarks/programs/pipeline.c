/* Blocks of 16 KiB pass through 8 stages, of which each worker has a run. Counters, on which the workers
 * spin, hand the slots of a ring from one to the next. */
#include "programs.h"

enum { STAGES = 8, SLOTS = 16, WORDS = 2048 };

typedef struct {
    _Alignas(64) atomic_long blocks;
} Progress;

static const uint64_t FACTOR = 0x9e3779b97f4a7c15U;

/* Each word takes in the one before it. */
static void encode(uint64_t* block, uint64_t stage) {
    for (size_t i = 1; i < WORDS; ++i) block[i] += (block[i - 1] ^ block[i - 1] >> 29) * FACTOR + stage;
}

static void fill(uint64_t* block, long number) {
    for (size_t i = 0; i < WORDS; ++i) block[i] = number + i;
}

void pipeline(void) {
    const long blocks = (long)scaled(8000);
    uint64_t(*ring)[WORDS] = shared_array(SLOTS, sizeof *ring, IN_RUNS);
    Progress* done = shared_array(workers, sizeof *done, IN_RUNS);
    const int last = workers - 1;
    uint64_t digest = 0, own[WORDS];
    start_timer();
    for (long number = 0; number < blocks; ++number) {
        uint64_t* block = ring[number % SLOTS];
        if (worker == 0) {
            await_count(&done[last].blocks, number - SLOTS + 1);
            fill(block, number);
        } else {
            await_count(&done[worker - 1].blocks, number + 1);
        }
        FOR_OWN(stage, STAGES) encode(block, stage);
        if (worker == last && number % 17 == 0) digest += block[WORDS - 1];
        done[worker].blocks = number + 1;
    }
    stop_timer();

    for (long number = 0; worker == last && number < blocks; number += 17) {
        fill(own, number);
        for (int stage = 0; stage < STAGES; ++stage) encode(own, stage);
        digest -= own[WORDS - 1];
    }
    check(digest == 0, "a sample of the blocks");
}
