/* Yasmin inside an MPI program. Header-only, so that it works with whichever MPI the program is built with.
 */
#ifndef YASMIN_MPI_H
#define YASMIN_MPI_H

#include <mpi.h>
#include <stdlib.h>
#include <yasmin.h>

static inline int sci_mpi_all_gather_(const void* mine, void* all, size_t bytes, void* comm) {
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm*)comm) !=
           MPI_SUCCESS;
}

/* In place of sci_init, after MPI_Init. Collective over `comm`, whose ranks become sci_world(). */
static inline int sci_init_mpi(MPI_Comm comm) {
    int rank = 0, size = 0;
    if (MPI_Comm_rank(comm, &rank) != MPI_SUCCESS || MPI_Comm_size(comm, &size) != MPI_SUCCESS) {
        return SCI_ERR_ARGUMENT;
    }
    return sci_init_with(rank, size, sci_mpi_all_gather_, &comm);
}

/* Collective over `group`: a new communicator with its members, in its order.
 * `world` is the communicator that was given to sci_init_mpi. */
static inline int sci_group_to_comm(sci_group_p group, MPI_Comm world, MPI_Comm* comm) {
    const int size = sci_get_groupsize(group);
    if (size < 0) return size;
    int* ranks = (int*)malloc((size_t)size * sizeof *ranks);
    if (!ranks) return SCI_ERR_NO_MEMORY;
    for (int i = 0; i < size; ++i) sci_group_translate(group, i, sci_world(), &ranks[i]);
    MPI_Group everyone, members;
    MPI_Comm_group(world, &everyone);
    MPI_Group_incl(everyone, size, ranks, &members);
    const int result = MPI_Comm_create_group(world, members, 0, comm);
    MPI_Group_free(&members);
    MPI_Group_free(&everyone);
    free(ranks);
    return result == MPI_SUCCESS ? SCI_OK : SCI_ERR_SYSTEM;
}

#endif
