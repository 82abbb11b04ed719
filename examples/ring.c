/* Each rank allocates a string in its neighbour's memory and leaves it a pointer. The neighbour
 * prints the string and frees it.
 *
 *     yrun -n 4 ring */
#include <stdio.h>
#include <string.h>
#include <yasmin.h>

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int rank = sci_get_rank(sci_world()), ranks = sci_get_groupsize(sci_world());

    char** msg;
    sci_distr_seg_p segment;
    if (sci_create_block_seg(sci_world(), (void**)&msg, ranks, sizeof *msg, SCI_COHERENT, &segment)) return 1;
    if (sci_heap_create(4096)) return 1;

    char s[64];
    snprintf(s, sizeof s, "hello from rank %d", rank);
    msg[(rank + 1) % ranks] = strcpy(sci_heap_malloc(rank + 1, strlen(s) + 1), s);
    sci_barrier(sci_world());

    printf("rank %d got \"%s\"\n", rank, msg[rank]);
    sci_heap_free(msg[rank]);
    return sci_finalize();
}
