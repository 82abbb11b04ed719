/* Counts words in a lock-free table of 16 MiB, with open addressing. */
#include "programs.h"

enum { SLOTS = 1 << 21, VOCABULARY = 1200000 };

typedef struct {
    atomic_uint word, count;
} Slot;

static Slot* find_or_add(Slot* table, uint32_t word) {
    for (size_t i = random_bits(word) % SLOTS;; i = (i + 1) % SLOTS) {
        unsigned found = table[i].word;
        if (found == 0 && atomic_compare_exchange_strong(&table[i].word, &found, word)) return &table[i];
        if (found == word) return &table[i];
    }
}

void hash_atomic(void) {
    const size_t length = scaled(8000000);
    Slot* table = shared_array(SLOTS, sizeof *table, IN_RUNS);
    start_timer();
    FOR_OWN(place, length)++ find_or_add(table, word_at(place, VOCABULARY))->count;
    stop_timer();

    double checksum = 0;
    FOR_OWN(i, SLOTS) {
        if (!table[i].word) continue;
        check(find_or_add(table, table[i].word) == &table[i], "the slot of a word");
        checksum += table[i].count * weight_of(table[i].word);
    }
    check_word_counts(checksum, length, VOCABULARY);
}
