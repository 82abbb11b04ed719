/* The solver of cg.c with MPI, which sends the halos.
 *
 *     cg_mpi cg_large|cg_small */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../measure.h"
#include "cg_solver.h"

static int rank, ranks;

static void share_halos(const Slab* slab) {
    const int plane = (int)(slab->side * slab->side);
    const int before = rank > 0 ? rank - 1 : MPI_PROC_NULL,
              after = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    double *first = slab->direction, *end = first + (slab->end_plane - slab->first_plane) * plane;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(first - plane, plane, MPI_DOUBLE, before, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(end, plane, MPI_DOUBLE, after, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(first, plane, MPI_DOUBLE, before, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(end - plane, plane, MPI_DOUBLE, after, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

static double sum(double own) {
    double all = 0;
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

int main(int argc, char** argv) {
    if (argc != 2) return fputs("usage: cg_mpi cg_large|cg_small\n", stderr), 2;
    const Problem problem = strcmp(argv[1], "cg_large") == 0 ? LARGE_PROBLEM : SMALL_PROBLEM;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const size_t side = problem.side, first = side * rank / ranks, end = side * (rank + 1) / ranks;
    double* planes = calloc((end - first + 2) * side * side, sizeof *planes);
    if (!planes) abort();
    Solver* solver = make_solver((Slab){side, first, end, planes + side * side, share_halos, sum});
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    for (size_t i = 0; i < problem.solves; ++i) solve(solver);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) report("ms", (now() - start) / 1000);
    const bool is_right = finish_solver(solver);
    free(planes);
    MPI_Finalize();
    return !is_right;
}
