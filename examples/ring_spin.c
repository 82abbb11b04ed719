/* The ring of ring.c with no barrier and no flush: each rank spins until its pointer appears.
 * A rank that is done returns from main, and its memory is still there for the others.
 *
 *     yrun -n 4 ring_spin */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <yasmin.h>

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int rank = sci_get_rank(sci_world()), ranks = sci_get_groupsize(sci_world());

    char* volatile* msg;
    sci_distr_seg_p segment;
    if (sci_create_block_seg(sci_world(), (void**)&msg, ranks, sizeof *msg, SCI_COHERENT, &segment)) return 1;
    if (sci_heap_create(4096)) return 1;

    char text[64];
    snprintf(text, sizeof text, "greetings from rank %d", rank);
    char* greeting = strcpy(sci_heap_malloc(rank + 1, strlen(text) + 1), text);
    atomic_thread_fence(memory_order_release); /* as between threads: the text first, then the pointer */
    msg[(rank + 1) % ranks] = greeting;
    if (msg[(rank + 1) % ranks] != greeting) return 1; /* a rank always reads back its own store */

    while (msg[rank] == NULL) {
    }
    printf("rank %d got \"%s\"\n", rank, msg[rank]);
    sci_heap_free(msg[rank]);
}
