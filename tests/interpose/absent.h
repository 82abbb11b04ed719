/* Shared memory that the caller's host is sure not to hold, if the next rank is on another host. */
#pragma once

#include "../runtime/subject.h"

enum { ROOM = 6 * MIB, PERIOD = 251 };

static inline char letter_at(size_t offset) { return (char)('a' + offset % PERIOD % 26); }

static inline void spell(char* text, size_t size) {
    for (size_t i = 0; i < size && i < PERIOD; ++i) text[i] = letter_at(i);
    for (size_t done = PERIOD; done < size; done *= 2)
        memcpy(text + done, text, done < size - done ? done : size - done);
}

static inline int is_spelt(const char* text, size_t size) {
    for (size_t i = 0; i < size && i < PERIOD; ++i) {
        if (text[i] != letter_at(i)) return 0;
    }
    return size <= PERIOD || memcmp(text, text + PERIOD, size - PERIOD) == 0;
}

/* Collective the first time. It starts just short of the end of a page. */
static inline char* room_of(int owner) {
    static char* rooms;
    if (!rooms) rooms = shared((size_t)ranks * ROOM, SCI_COHERENT);
    return rooms + (size_t)((owner + ranks) % ranks) * ROOM + PAGE - 8;
}

/* Collective. This rank's room, after the next rank has written `size` letters or blanks there, and a NUL.
 * The compiler is told its size, so that it calls the _chk forms. */
__attribute__((noinline, alloc_size(1), unused)) static char* absent(size_t size, int letters) {
    char* const theirs = room_of(rank - 1);
    barrier();
    letters ? spell(theirs, size) : (void)memset(theirs, ' ', size);
    theirs[size] = 0;
    barrier();
    return room_of(rank);
}

/* Collective. A copy of the object that this rank gives, which the next rank has written last. */
static inline void* absent_copy(const void* object, size_t size) {
    char* const own = room_of(rank);
    volatile char* const theirs = room_of(rank - 1);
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
