// Ranks take turns to count in shared memory until the file "finish" exists. Each says when it has begun, and
// whether the count is right at the end.
#include <stdio.h>
#include <unistd.h>
#include <yasmin.h>

int main(int argc, char** argv) {
    sci_init(&argc, &argv);
    const int rank = sci_get_rank(sci_world()), ranks = sci_get_groupsize(sci_world());
    struct {
        int count, done;
    } * shared;
    sci_distr_seg_p segment;
    if (sci_create_block_seg(sci_world(), (void**)&shared, 1, sizeof *shared, SCI_COHERENT, &segment))
        return 1;
    puts("counting");
    fflush(stdout);

    int turns = 0;
    for (int done = 0; !done; ++turns) {
        if (turns % ranks == rank) {
            usleep(20000);
            ++shared->count;
            shared->done = access("finish", F_OK) == 0;
        }
        sci_barrier(sci_world());
        done = shared->done;
        sci_barrier(sci_world());
    }
    puts(shared->count == turns ? "right" : "wrong");
    return sci_finalize();
}
