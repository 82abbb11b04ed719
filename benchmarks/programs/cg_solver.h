/* Conjugate gradients for a Laplacian on a cube, as a sparse matrix. Each worker has a slab of planes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t side, solves;
} Problem;
static const Problem LARGE_PROBLEM = {72, 1}, SMALL_PROBLEM = {36, 8};

typedef struct Slab {
    size_t side, first_plane, end_plane;
    /* The slab's part of the search direction. The planes before and after it are its halos. */
    double* direction;
    /* Collective: one brings the halos up to date, and the other adds up a number from each worker. */
    void (*share_halos)(const struct Slab* slab);
    double (*sum)(double own);
} Slab;

typedef struct Solver Solver;

Solver* make_solver(Slab slab);
/* Collective. 100 steps from a guess of zero. */
void solve(Solver* solver);
/* Collective. Whether the residual is small, and is what the steps took it for. Frees the solver. */
bool finish_solver(Solver* solver);
