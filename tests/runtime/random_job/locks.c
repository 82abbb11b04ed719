/* Tables of records, each record under a mutex or a reader/writer lock that is taken in every form. A lock
 * lies beside its record, or in another segment of any kind. A record is a version, and that version's
 * pattern. */
#include "job.h"

enum { TABLES = 4, LARGE_TABLE = 6000, LONGEST_RUN = 3000 };

/* A witness counts a record's holders and versions through sci_atomic_add64, which owes nothing to the lock.
 */
static const uint64_t READER = 1, WRITER = 1 << 16, VERSION = (uint64_t)1 << 32;

static struct Table {
    size_t count, payload;
    bool has_rwlocks;
    int kind; /* of the records */
    char *locks, *records;
    size_t lock_stride, record_stride;
    uint64_t* witnesses; /* NULL in some tables, as they lengthen the time for which a lock is held */
    /* This rank's own. */
    _Atomic uint64_t last_seen[LARGE_TABLE];
    uint64_t writes[LARGE_TABLE];
} tables[TABLES];

static void create_table(struct Table* table, bool large) {
    memset(table, 0, sizeof *table);
    table->count = large ? LARGE_TABLE : ONE_OF(&common, 1, 3, 40);
    table->payload = large ? ONE_OF(&common, 8, 48) : ONE_OF(&common, 8, 200, 6000, 20000);
    table->has_rwlocks = one_in(&common, 2);
    table->kind = any_kind(&common);
    table->record_stride = sizeof(sci_mutex_t) + sizeof(uint64_t) + table->payload;
    table->locks = new_segment(table->count * table->record_stride, table->kind);
    table->lock_stride = table->record_stride;
    table->records = table->locks + sizeof(sci_mutex_t);
    if (one_in(&common, 2)) {
        table->lock_stride = sizeof(sci_mutex_t);
        table->locks = new_segment(table->count * table->lock_stride, any_kind(&common));
    }
    if (!large && !one_in(&common, 3))
        table->witnesses = new_segment(table->count * sizeof *table->witnesses, SCI_EXPLICIT);
}

static void create(void) {
    for (int i = 0; i < TABLES; ++i) create_table(&tables[i], i == 0 && one_in(&common, 3));
}

static void* lock_of(const struct Table* table, size_t index) {
    return table->locks + index * table->lock_stride;
}

static void lock(const struct Table* table, size_t index, bool writes) {
    void* address = lock_of(table, index);
    MUST(!table->has_rwlocks ? sci_mutex_lock(address)
         : writes            ? sci_rwlock_wrlock(address)
                             : sci_rwlock_rdlock(address));
}

static bool try_lock(const struct Table* table, size_t index, bool writes) {
    void* address = lock_of(table, index);
    const int result = !table->has_rwlocks ? sci_mutex_trylock(address)
                       : writes            ? sci_rwlock_trywrlock(address)
                                           : sci_rwlock_tryrdlock(address);
    CHECK(result == SCI_OK || result == SCI_ERR_BUSY);
    return result == SCI_OK;
}

static bool timed_lock(const struct Table* table, size_t index, bool writes, double seconds) {
    void* address = lock_of(table, index);
    const double start = now();
    const int result = !table->has_rwlocks ? sci_mutex_timedlock(address, seconds)
                       : writes            ? sci_rwlock_timedwrlock(address, seconds)
                                           : sci_rwlock_timedrdlock(address, seconds);
    CHECK(result == SCI_OK || (result == SCI_ERR_TIMEOUT && now() - start >= seconds));
    return result == SCI_OK;
}

static bool lock_in_any_form(Random* random, const struct Table* table, size_t index, bool writes) {
    switch (below(random, 4)) {
        case 0: return try_lock(table, index, writes);
        case 1: return timed_lock(table, index, writes, any_timeout(random));
        default: lock(table, index, writes); return true;
    }
}

static void unlock(const struct Table* table, size_t index) {
    void* address = lock_of(table, index);
    MUST(table->has_rwlocks ? sci_rwlock_unlock(address) : sci_mutex_unlock(address));
}

static uint64_t key_of(const struct Table* table, size_t index, uint64_t version) {
    return version == 0 ? ZEROES : hash(index * TABLES + (table - tables), version);
}

/* The caller holds the lock. Returns the version that it found. */
static uint64_t use_record(Random* random, struct Table* table, size_t index, bool writes) {
    char* record = table->records + index * table->record_stride;
    const uint64_t holder = writes || !table->has_rwlocks ? WRITER : READER;
    uint64_t version;
    copy(random, table->kind, &version, record, sizeof version);
    if (table->witnesses) {
        const uint64_t witness = sci_atomic_add64(&table->witnesses[index], holder);
        EXPECT(witness % VERSION / (holder == WRITER ? READER : WRITER), 0);
        EXPECT(version, witness / VERSION);
    }
    CHECK(version >= atomic_exchange(&table->last_seen[index], version + writes));
    EXPECT_PATTERN(random, table->kind, record + sizeof version, table->payload,
                   key_of(table, index, version), 0);
    if (writes) {
        const uint64_t next = version + 1;
        store_pattern(random, table->kind, record + sizeof next, table->payload, key_of(table, index, next),
                      0);
        copy(random, table->kind, record, &next, sizeof next);
        ++table->writes[index];
    }
    if (table->witnesses) sci_atomic_add64(&table->witnesses[index], writes * VERSION - holder);
    return version;
}

/* Holds a run of locks at once. All threads take them in rising order, so there is no deadlock. */
static void use_run(Random* random, struct Table* table, size_t first, size_t count) {
    enum { MISSED, READING, WRITING } held[LONGEST_RUN];
    for (size_t i = 0; i < count; ++i) {
        const bool writes = one_in(random, 2);
        held[i] = !lock_in_any_form(random, table, first + i, writes) ? MISSED : writes ? WRITING : READING;
    }
    for (size_t i = 0; i < count; ++i) {
        if (held[i] == MISSED) continue;
        if (below(random, count) < 20) use_record(random, table, first + i, held[i] == WRITING);
        unlock(table, first + i);
    }
}

static void step(struct Thread* thread) {
    Random* random = &thread->random;
    struct Table* table = &tables[below(random, TABLES)];
    const size_t wanted = ONE_OF(random, 1, 1, 2, 4), count = wanted < table->count ? wanted : table->count;
    use_run(random, table, below(random, table->count - count + 1), count);
}

/* In each round one thread takes thousands of locks, while the others go on with their steps. */
static void walk_large_table(struct Thread* thread) {
    if (tables[0].count != LARGE_TABLE || (int)(hash(round_number, TABLES) % threads) != thread->number)
        return;
    const size_t count = ONE_OF(&thread->random, LONGEST_RUN / 10, LONGEST_RUN / 3, LONGEST_RUN);
    use_run(&thread->random, &tables[0], below(&thread->random, LARGE_TABLE - count), count);
}

/* No write was lost, and no request that failed has left a lock taken. */
static void check(void) {
    Random random = {hash(rank, TABLES)};
    for (struct Table* table = tables; table < tables + TABLES; ++table) {
        sum_over_ranks(table->writes, table->count);
        for (size_t index = rank; index < table->count; index += ranks) {
            if (table->count == LARGE_TABLE && table->writes[index] == 0 && !one_in(&random, 50)) continue;
            lock(table, index, true);
            EXPECT(use_record(&random, table, index, false), table->writes[index]);
            unlock(table, index);
        }
    }
}

const struct Workload locks = {"locks", create, .step = step, .once = walk_large_table, .check = check};
