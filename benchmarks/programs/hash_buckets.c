/* Counts words in a chained table with a lock in each bucket. Its entries come from the heap. */
#include "programs.h"

enum { BUCKETS = 1 << 17, VOCABULARY = 200000 };

typedef struct Entry {
    struct Entry* next;
    uint32_t word, count;
} Entry;

typedef struct {
    Mutex mutex;
    Entry* first;
} Bucket;

void hash_buckets(void) {
    const size_t length = scaled(3000000);
    Bucket* table = shared_array(BUCKETS, sizeof *table, IN_RUNS);
    start_timer();
    FOR_OWN(place, length) {
        const uint32_t word = word_at(place, VOCABULARY);
        Bucket* bucket = &table[random_bits(word) % BUCKETS];
        lock(&bucket->mutex);
        Entry* entry = bucket->first;
        while (entry && entry->word != word) entry = entry->next;
        if (!entry) {
            entry = shared_block(sizeof *entry);
            *entry = (Entry){bucket->first, word, 0};
            bucket->first = entry;
        }
        ++entry->count;
        unlock(&bucket->mutex);
    }
    stop_timer();

    double checksum = 0;
    FOR_OWN(i, BUCKETS) {
        for (const Entry* entry = table[i].first; entry; entry = entry->next)
            checksum += entry->count * weight_of(entry->word);
    }
    check_word_counts(checksum, length, VOCABULARY);
}
