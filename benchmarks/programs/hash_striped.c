/* Counts words in a table of 8 MiB that is cut into 256 stripes. Their locks lie in an array of their own. */
#include "programs.h"

enum { STRIPES = 256, SLOTS = 4096, VOCABULARY = 600000 };

typedef struct {
    uint32_t word, count;
} Slot;

void hash_striped(void) {
    const size_t length = scaled(6000000);
    Slot(*table)[SLOTS] = shared_array(STRIPES, sizeof *table, IN_RUNS);
    Mutex* locks = shared_array(STRIPES, sizeof *locks, IN_RUNS);
    start_timer();
    FOR_OWN(place, length) {
        const uint32_t word = word_at(place, VOCABULARY), hash = random_bits(word), stripe = hash % STRIPES;
        lock(&locks[stripe]);
        size_t i = hash / STRIPES % SLOTS;
        while (table[stripe][i].word && table[stripe][i].word != word) i = (i + 1) % SLOTS;
        table[stripe][i].word = word;
        ++table[stripe][i].count;
        unlock(&locks[stripe]);
    }
    stop_timer();

    double checksum = 0;
    FOR_OWN(stripe, STRIPES) {
        for (const Slot* slot = table[stripe]; slot < table[stripe] + SLOTS; ++slot)
            checksum += slot->count * weight_of(slot->word);
    }
    check_word_counts(checksum, length, VOCABULARY);
}
