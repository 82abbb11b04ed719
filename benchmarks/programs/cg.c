/* Conjugate gradients with the search direction in shared memory, so that a barrier shares the halos. */
#include "cg_solver.h"
#include "programs.h"

static void share_halos(const Slab* slab) { (void)slab, barrier(); }

static void cg(Problem problem) {
    const size_t side = problem.side, first = run_start(side, worker);
    double* direction = shared_array(side, side * side * sizeof(double), IN_RUNS);
    Solver* solver = make_solver((Slab){side, first, run_start(side, worker + 1),
                                        direction + first * side * side, share_halos, sum_of});
    start_timer();
    for (size_t i = 0; i < scaled(problem.solves); ++i) solve(solver);
    stop_timer();
    check(finish_solver(solver), "the residual");
}

void cg_large(void) { cg(LARGE_PROBLEM); }
void cg_small(void) { cg(SMALL_PROBLEM); }
