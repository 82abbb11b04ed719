/* The time of 8 bytes one way between two MPI ranks. */
#include <mpi.h>

#include "measure.h"

enum { TRIPS = 500 };
static int rank;

static void ping_pong(void) {
    long message = 0;
    for (int i = 0; i < 2 * TRIPS; ++i) {
        if (i % 2 == rank) {
            MPI_Send(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double time = median_time(15, ping_pong) / (2 * TRIPS);
    if (rank == 0) report("ping_pong", time);
    return MPI_Finalize();
}
