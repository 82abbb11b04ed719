/* Stencil steps of about 150 microseconds, split by rows of 20 kB. Each ends with a sum. */
#include "diffusion.h"

void short_steps(void) {
    const size_t steps = scaled(2000);
    const Grid grid = make_grid(2500, 48);
    double total = 0;
    start_timer();
    for (size_t step = 0; step < steps; ++step) {
        double own = 0;
        FOR_OWN(y, grid.height) own += diffuse(grid, step, y, 0, grid.width);
        total = sum_of(own);
    }
    stop_timer();
    check_total(grid, total);
}
