/* As with a yasmin::Session in an inner scope: rank 1 fails after MPI_Finalize, and rank 0 takes long to
 * save. */
#include <stdio.h>
#include <unistd.h>
#include <yasmin_mpi.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    sci_init_mpi(MPI_COMM_WORLD);
    const int rank = sci_get_rank(sci_world());
    sci_finalize_at_exit();
    MPI_Finalize();
    if (rank != 0) return 3;
    sleep(3); /* longer than the runtime lets a job outlive a rank */
    puts("saved");
}
