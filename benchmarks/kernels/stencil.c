/* 100 steps of diffusion on a torus of side 2048. A worker needs one row from each of its neighbours. */
#include <math.h>

#include "kernels.h"

enum { STEPS = 100 };

static void diffuse(size_t side, const double* above, const double* row, const double* below,
                    double* restrict to) {
    to[0] = (above[0] + below[0] + row[side - 1] + row[1]) / 4;
    for (size_t x = 1; x < side - 1; ++x) to[x] = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4;
    to[side - 1] = (above[side - 1] + below[side - 1] + row[side - 2] + row[0]) / 4;
}

double stencil(int shrink) {
    const size_t side = 2048 >> shrink;
    double* grids[] = {shared_array(side, side * sizeof(double), IN_RUNS),
                       shared_array(side, side * sizeof(double), IN_RUNS)};
    double* gains = shared_array(side, sizeof(double), IN_RUNS);
    FOR_OWN(y, side) {
        for (size_t i = y * side; i < (y + 1) * side; ++i) grids[0][i] = grids[1][i] = random_real(i);
    }
    start_timer();
    for (int step = 0; step < STEPS; ++step) {
        const double* from = grids[step % 2];
        FOR_OWN(y, side) {
            diffuse(side, &from[(y + side - 1) % side * side], &from[y * side], &from[(y + 1) % side * side],
                    &grids[1 - step % 2][y * side]);
        }
        barrier();
    }
    stop_timer();

    FOR_OWN(y, side) {
        for (size_t i = y * side; i < (y + 1) * side; ++i) gains[y] += grids[0][i] - random_real(i);
    }
    barrier();
    double gain = 0, digest = 0;
    for (size_t y = 0; worker == 0 && y < side; ++y) gain += gains[y], digest += fabs(gains[y]);
    check(fabs(gain) < 1e-7, "the stencil's total");
    return digest;
}
