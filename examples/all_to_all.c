/* Every rank copies a message into every other rank's part of a segment, with plain memcpy.
 *
 *     yrun -n 4 all_to_all [BYTES] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yasmin.h>

static void compose(unsigned char* message, size_t size, int from, int to) {
    for (size_t i = 0; i < size; ++i) message[i] = (unsigned char)(1 + 31 * from + 7 * to + i % 251);
}

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int rank = sci_get_rank(sci_world()), ranks = sci_get_groupsize(sci_world());
    const size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) : 7;

    size_t sizes[ranks];
    for (int i = 0; i < ranks; ++i) sizes[i] = size * ranks;
    char* base;
    sci_distr_seg_p segment;
    const int error = sci_create_distr_seg(sci_world(), (void**)&base, sizes, &segment);
    if (error) {
        fprintf(stderr, "all_to_all: %s\n", sci_strerror(error));
        return 1;
    }

    unsigned char* message = malloc(size);
    for (int i = 0; i < ranks; ++i) {
        compose(message, size, rank, i);
        if (i != rank) memcpy(base + size * (i * ranks + rank), message, size);
    }
    sci_barrier(sci_world());

    int found = 0;
    for (int i = 0; i < ranks; ++i) {
        compose(message, size, i, rank);
        if (i != rank) found += memcmp(base + size * (rank * ranks + i), message, size) == 0;
    }
    printf("rank %d found %d of %d messages\n", rank, found, ranks - 1);

    free(message);
    sci_destroy_distr_seg(segment);
    sci_finalize();
    return found != ranks - 1;
}
