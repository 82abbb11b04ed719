/* OpenSHMEM inside an MPI program, which goes on using MPI afterwards. */
#include <mpi.h>

#include "pes.h"

int main(int argc, char** argv) {
    static int word;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    shmem_init();
    CHECK(ranks == 2 && shmem_n_pes() == ranks && shmem_my_pe() == rank);
    shmem_int_p(&word, rank + 1, next_pe());
    shmem_finalize();
    MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(word == 3);
    return MPI_Finalize();
}
