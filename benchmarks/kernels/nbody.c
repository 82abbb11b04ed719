/* 4096 bodies of equal mass that all attract each other, for eight steps from rest. */
#include <math.h>

#include "kernels.h"

typedef double Vector[3];

enum { STEPS = 8 };

static void move(size_t body, size_t bodies, Vector* from, Vector* to, double* velocity) {
    const double softening = 1e-3, tick = 1e-2;
    double pull_x = 0, pull_y = 0, pull_z = 0;
    for (size_t other = 0; other < bodies; ++other) {
        const double x = from[other][0] - from[body][0], y = from[other][1] - from[body][1],
                     z = from[other][2] - from[body][2];
        const double squared = x * x + y * y + z * z + softening, weight = 1 / (squared * sqrt(squared));
        pull_x += weight * x, pull_y += weight * y, pull_z += weight * z;
    }
    const Vector pull = {pull_x, pull_y, pull_z};
    for (int axis = 0; axis < 3; ++axis) {
        velocity[axis] += tick * pull[axis] / (double)bodies;
        to[body][axis] = from[body][axis] + tick * velocity[axis];
    }
}

double nbody(int shrink) {
    const size_t bodies = 4096 >> shrink;
    Vector* places[] = {shared_array(bodies, sizeof(Vector), IN_RUNS),
                        shared_array(bodies, sizeof(Vector), IN_RUNS)};
    Vector* velocities = shared_array(bodies, sizeof(Vector), IN_RUNS);
    FOR_OWN(body, bodies) {
        for (int axis = 0; axis < 3; ++axis) places[0][body][axis] = random_real(3 * body + axis);
    }
    start_timer();
    for (int step = 0; step < STEPS; ++step) {
        FOR_OWN(body, bodies) move(body, bodies, places[step % 2], places[1 - step % 2], velocities[body]);
        barrier();
    }
    stop_timer();

    double momentum = 0, energy = 0;
    for (size_t i = 0; worker == 0 && i < 3 * bodies; ++i) {
        const double speed = velocities[i / 3][i % 3];
        momentum += speed, energy += speed * speed / 2;
    }
    check(fabs(momentum) < 1e-11, "the bodies' momentum");
    return energy;
}
