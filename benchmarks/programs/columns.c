/* A stencil that is split by columns, so that most pages are written by two workers in every step. */
#include "diffusion.h"

void columns(void) {
    const size_t steps = scaled(200);
    const Grid grid = make_grid(1000, 1000);
    const size_t first = run_start(grid.width, worker), end = run_start(grid.width, worker + 1);
    double own = 0;
    start_timer();
    for (size_t step = 0; step < steps; ++step) {
        own = 0;
        for (size_t y = 0; y < grid.height; ++y) own += diffuse(grid, step, y, first, end);
        barrier();
    }
    stop_timer();
    check_total(grid, sum_of(own));
}
