/* Shared memory that the caller's host is sure not to hold, if the next rank is on another host. */
#pragma once

#include "../runtime/subject.h"

enum { BUFFER_SIZE = 6 * MIB, PERIOD = 251 };

static inline char pattern_at(size_t offset) { return (char)('a' + offset % PERIOD % 26); }

static inline void fill_pattern(char* text, size_t size) {
    for (size_t i = 0; i < size && i < PERIOD; ++i) text[i] = pattern_at(i);
    for (size_t done = PERIOD; done < size; done *= 2)
        memcpy(text + done, text, done < size - done ? done : size - done);
}

static inline int has_pattern(const char* text, size_t size) {
    for (size_t i = 0; i < size && i < PERIOD; ++i) {
        if (text[i] != pattern_at(i)) return 0;
    }
    return size <= PERIOD || memcmp(text, text + PERIOD, size - PERIOD) == 0;
}

/* Collective the first time. It starts just short of the end of a page. */
static inline char* buffer_of(int owner) {
    static char* buffers;
    if (!buffers) buffers = shared((size_t)ranks * BUFFER_SIZE, SCI_COHERENT);
    return buffers + (size_t)((owner + ranks) % ranks) * BUFFER_SIZE + PAGE - 8;
}

/* Collective. This rank's buffer, after the next rank has written `size` bytes of the pattern or blanks
 * there, and a NUL. The compiler is told its size, so that it calls the _chk forms. */
__attribute__((noinline, alloc_size(1), unused)) static char* absent(size_t size, int patterned) {
    char* const theirs = buffer_of(rank - 1);
    barrier();
    patterned ? fill_pattern(theirs, size) : (void)memset(theirs, ' ', size);
    theirs[size] = 0;
    barrier();
    return buffer_of(rank);
}

/* Collective. A copy of the object that this rank gives, which the next rank has written last. */
static inline void* absent_copy(const void* object, size_t size) {
    char* const own = buffer_of(rank);
    volatile char* const theirs = buffer_of(rank - 1);
    barrier();
    memcpy(own, object, size);
    barrier();
    for (int i = 0; i < PAGE; ++i) theirs[i] = theirs[i];
    barrier();
    return own;
}

static inline char* absent_text(const char* text) { return absent_copy(text, strlen(text) + 1); }

/* Collective. */
static inline int spans_hosts(void) {
    sci_group_p host;
    MUST(sci_group_split_type(sci_world(), SCI_SPLIT_SHARED, NULL, &host));
    const int spans = sci_get_groupsize(host) < ranks;
    MUST(sci_group_free(host));
    return spans;
}
