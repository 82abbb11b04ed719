/* Diffusion on a torus, which keeps the grid's total. */
#pragma once

#include <math.h>

#include "programs.h"

typedef struct {
    size_t width, height;
    double* values[2]; /* of even and of odd steps */
} Grid;

/* Collective. */
static inline Grid make_grid(size_t width, size_t height) {
    Grid grid = {width, height};
    for (int i = 0; i < 2; ++i) grid.values[i] = shared_array(height, width * sizeof(double), IN_RUNS);
    FOR_OWN(y, height) {
        for (size_t i = y * width; i < (y + 1) * width; ++i)
            grid.values[0][i] = grid.values[1][i] = random_real(i);
    }
    return grid;
}

/* Takes a part of row `y` through the step, and returns its new total. */
static inline double diffuse(Grid grid, size_t step, size_t y, size_t first, size_t end) {
    const size_t width = grid.width, height = grid.height;
    const double *from = grid.values[step % 2], *row = &from[y * width];
    const double *above = &from[(y + height - 1) % height * width], *below = &from[(y + 1) % height * width];
    double *to = &grid.values[1 - step % 2][y * width], total = 0;
    for (size_t x = first; x < end; ++x)
        total += to[x] =
            (above[x] + below[x] + row[x ? x - 1 : width - 1] + row[x + 1 < width ? x + 1 : 0]) / 4;
    return total;
}

static inline void check_total(Grid grid, double total) {
    for (size_t i = 0; i < grid.width * grid.height; ++i) total -= random_real(i);
    check(fabs(total) < 1e-7, "the grid's total");
}
