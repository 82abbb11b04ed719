/* Steps of about 10 ms. Each worker moves its own particles, and then spends a fifth of the step adding them
 * to a shared table of 64 KiB. */
#include <math.h>

#include "programs.h"

enum { PARTICLES = 300000, CELLS = 16384, SUBSTEPS = 2 };

typedef struct {
    double angle, speed;
} Particle;

static uint32_t cell_of(const Particle* particle) {
    return (uint64_t)(fabs(particle->angle) * CELLS) % CELLS;
}

void particles(void) {
    const size_t steps = scaled(40);
    Particle* all = shared_array(PARTICLES, sizeof *all, IN_RUNS);
    atomic_uint* visits = shared_array(CELLS, sizeof *visits, IN_RUNS);
    FOR_OWN(i, PARTICLES) all[i] = (Particle){random_real(2 * i), random_real(2 * i + 1)};
    double checksum = 0;
    start_timer();
    for (size_t step = 0; step < steps; ++step) {
        for (int substep = 0; substep < SUBSTEPS; ++substep) {
            FOR_OWN(i, PARTICLES) {
                all[i].speed -= 0.01 * sin(all[i].angle);
                all[i].angle += 0.01 * all[i].speed;
            }
        }
        FOR_OWN(i, PARTICLES) {
            const uint32_t cell = cell_of(&all[i]);
            ++visits[cell];
            checksum += cell + 1;
        }
        barrier();
    }
    stop_timer();

    FOR_OWN(cell, CELLS) checksum -= visits[cell] * (double)(cell + 1);
    check(sum_of(checksum) == 0, "the visits to the cells");
}
