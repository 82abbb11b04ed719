/* A one-dimensional FFT of 2^20 points and its inverse, each in six steps on a square matrix. The three
 * transposes move nearly all the data between the workers. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "kernels.h"

typedef double complex Point;

/* Without the checks for infinities that the operator has. */
static Point times(Point one, Point other) {
    return creal(one) * creal(other) - cimag(one) * cimag(other) +
           (creal(one) * cimag(other) + cimag(one) * creal(other)) * I;
}

static Point input(size_t index) { return random_real(2 * index) + random_real(2 * index + 1) * I; }

/* Each worker starts with its own rows, so they do not all read from the same one. */
static void transpose(size_t side, const Point* from, Point* to) {
    enum { TILE = 8 };
    barrier();
    for (size_t done = 0; done < side; done += TILE) {
        const size_t top = (run_start(side, worker) / TILE * TILE + done) % side;
        FOR_OWN(row, side) {
            for (size_t i = top; i < top + TILE; ++i) to[row * side + i] = from[i * side + row];
        }
    }
}

static void transform_row(size_t side, Point* row, const Point* roots) {
    for (size_t i = 1, mirrored = 0; i < side; ++i) {
        size_t bit = side / 2;
        for (; mirrored & bit; bit /= 2) mirrored ^= bit;
        mirrored ^= bit;
        if (i >= mirrored) continue;
        const Point kept = row[i];
        row[i] = row[mirrored];
        row[mirrored] = kept;
    }
    for (size_t half = 1, stride = side / 2; half < side; half *= 2, stride /= 2) {
        for (Point* pair = row; pair < row + side; pair += 2 * half) {
            for (size_t i = 0; i < half; ++i) {
                const Point turned = times(pair[half + i], roots[i * stride]);
                pair[half + i] = pair[i] - turned;
                pair[i] += turned;
            }
        }
    }
}

/* Overwrites `from`. */
static void transform(size_t side, Point* from, Point* to, double sign) {
    Point* roots = malloc(side * sizeof *roots);
    for (size_t i = 0; i < side; ++i) roots[i] = cexp(sign * 2 * M_PI * I * (double)i / (double)side);
    transpose(side, from, to);
    FOR_OWN(row, side) {
        transform_row(side, &to[row * side], roots);
        const Point step = cexp(sign * 2 * M_PI * I * (double)row / (double)(side * side));
        Point twiddle = 1 / (double)side;
        for (size_t i = row * side; i < (row + 1) * side; ++i, twiddle = times(twiddle, step))
            to[i] = times(to[i], twiddle);
    }
    transpose(side, to, from);
    FOR_OWN(row, side) transform_row(side, &from[row * side], roots);
    transpose(side, from, to);
    free(roots);
}

double fft(int shrink) {
    const size_t side = 1024 >> shrink;
    Point *signal = shared_array(side, side * sizeof(Point), IN_RUNS),
          *spectrum = shared_array(side, side * sizeof(Point), IN_RUNS);
    FOR_OWN(row, side) {
        for (size_t i = row * side; i < (row + 1) * side; ++i) spectrum[i] = signal[i] = input(i);
    }
    start_timer();
    transform(side, signal, spectrum, -1);
    const Point first_harmonic = worker == 0 ? spectrum[1] : 0;
    transform(side, spectrum, signal, 1);
    stop_timer();

    FOR_OWN(row, side) {
        for (size_t i = row * side; i < (row + 1) * side; ++i)
            check(cabs(signal[i] - input(i)) < 1e-9, "the inverse FFT");
    }
    if (worker != 0) return 0;
    const Point step = cexp(-2 * M_PI * I / (double)(side * side));
    Point sum = 0, root = 1 / (double)side;
    for (size_t i = 0; i < side * side; ++i, root = times(root, step)) sum += times(input(i), root);
    check(cabs(sum - first_harmonic) < 1e-6, "the FFT");
    return creal(first_harmonic);
}
