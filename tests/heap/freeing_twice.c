/* freeing_twice SIZE STEP...: rank 0 allocates a block, and prints its address. A step is a letter, and a
 * rank or
 * * for all. f frees the block, t does so in another thread, r reallocates it, a allocates another like it, c
 * allocates and frees many and keeps the last few, i frees an address inside it, and m frees a block of
 * malloc. Only a broadcast separates the steps. */
#include "../runtime/subject.h"

static void* block;

static void* free_block(void* unused) {
    sci_heap_free(block);
    return unused;
}

static void take_step(char step, size_t size) {
    pthread_t thread;
    if (step == 'f') sci_heap_free(block);
    if (step == 't')
        CHECK(pthread_create(&thread, NULL, free_block, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (step == 'r') CHECK(sci_heap_realloc(block, 3 * size));
    if (step == 'a') CHECK(sci_heap_malloc(0, size));
    for (int count = 0; step == 'c' && count < 1000; ++count) {
        void* const other = sci_heap_malloc(0, size);
        if (count < 900) sci_heap_free(other);
    }
    if (step == 'i') sci_heap_free((char*)block + 16);
    if (step == 'm') sci_heap_free(malloc(size));
}

int main(int argc, char** argv) {
    join_job(&argc, &argv);
    MUST(sci_heap_create(0));
    const size_t size = strtoul(argv[1], NULL, 0);
    const int home = size > 4 * MIB ? SCI_HOME_INTERLEAVED : 0;
    /* The second, since the first of a chunk is not batched. */
    for (int count = 0; rank == 0 && count < 2; ++count) block = sci_heap_malloc(home, size);
    if (rank == 0) printf("block %p\n", block), fflush(stdout);
    for (int word = 2; word < argc; ++word) {
        MUST(sci_broadcast(sci_world(), &block, sizeof block, 0));
        if (argv[word][1] == '*' || argv[word][1] - '0' == rank) take_step(argv[word][0], size);
    }
    return 0;
}
