// MPI and shared memory in one program. MPI scatters some numbers; each rank counts their last digits
// in one shared table, with plain increments under a lock; and MPI checks the result.
//
//     mpicc both_models.c $(pkg-config --cflags --libs yasmin) -o both_models
//     yrun -f hosts ./both_models          or the MPI's own mpiexec

#include <stdio.h>
#include <stdlib.h>
#include <yasmin_mpi.h>

enum { kNumbersEach = 1000, kDigits = 10 };

struct table {
    sci_mutex_t lock;
    int counts[kDigits];
};

static void require(int result) {
    if (result == SCI_OK) return;
    fprintf(stderr, "%s\n", sci_strerror(result));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    require(sci_init_mpi(MPI_COMM_WORLD));
    const int rank = sci_get_rank(sci_world()), size = sci_get_groupsize(sci_world());

    int* all = rank == 0 ? calloc((size_t)size * kNumbersEach, sizeof *all) : NULL;
    for (int i = 0; all && i < size * kNumbersEach; ++i) all[i] = i % 100 * (i % 100);
    int mine[kNumbersEach];
    MPI_Scatter(all, kNumbersEach, MPI_INT, mine, kNumbersEach, MPI_INT, 0, MPI_COMM_WORLD);
    free(all);

    struct table* table;
    sci_distr_seg_p segment;
    require(sci_create_block_seg(sci_world(), (void**)&table, 1, sizeof *table, SCI_COHERENT, &segment));
    int own_counts[kDigits] = {0};
    sci_mutex_lock(&table->lock);
    for (int i = 0; i < kNumbersEach; ++i) {
        ++table->counts[mine[i] % kDigits];
        ++own_counts[mine[i] % kDigits];
    }
    sci_mutex_unlock(&table->lock);

    // MPI gets private buffers: it may hand them to the kernel or to a network card, and neither can
    // fetch a page from another host. A group's communicator works like any other.
    MPI_Comm comm = MPI_COMM_NULL;
    require(sci_group_to_comm(sci_world(), MPI_COMM_WORLD, &comm));
    int expected[kDigits];
    MPI_Allreduce(own_counts, expected, kDigits, MPI_INT, MPI_SUM, comm);
    MPI_Comm_free(&comm);

    sci_barrier(sci_world());
    int wrong = 0;
    for (int digit = 0; digit < kDigits; ++digit) wrong += table->counts[digit] != expected[digit];
    printf("rank %d of %d: %d squares end in 6, and MPI %s\n", rank, size, table->counts[6],
           wrong ? "disagrees" : "agrees");

    require(sci_finalize());
    MPI_Finalize();
    return wrong;
}
