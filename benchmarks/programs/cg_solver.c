#include "cg_solver.h"

#include <math.h>
#include <stdlib.h>

#include "../team/team.h"

enum { STEPS = 100, MOST_IN_ROW = 7 };

struct Solver {
    Slab slab;
    size_t rows, *row_ends;
    int* columns; /* counted from the slab's first row */
    double *entries, *wanted, *solution, *residual, *product, residual_squared;
};

static void* zeroes(size_t count, size_t size) {
    void* block = calloc(count, size);
    if (!block) abort();
    return block;
}

Solver* make_solver(Slab slab) {
    const size_t side = slab.side, plane = side * side, rows = (slab.end_plane - slab.first_plane) * plane;
    Solver* s = zeroes(1, sizeof *s);
    *s = (Solver){slab, rows, zeroes(rows, sizeof(size_t)), zeroes(MOST_IN_ROW * rows, sizeof(int))};
    s->entries = zeroes((MOST_IN_ROW + 4) * rows, sizeof(double));
    s->wanted = s->entries + MOST_IN_ROW * rows;
    s->solution = s->wanted + rows, s->residual = s->solution + rows, s->product = s->residual + rows;
    for (size_t row = 0, next = 0; row < rows; ++row) {
        const size_t point = slab.first_plane * plane + row;
        s->columns[next] = (int)row, s->entries[next++] = 6;
        for (size_t stride = 1; stride <= plane; stride *= side) {
            if (point / stride % side > 0) s->columns[next] = (int)row - (int)stride, s->entries[next++] = -1;
            if (point / stride % side < side - 1)
                s->columns[next] = (int)(row + stride), s->entries[next++] = -1;
        }
        s->row_ends[row] = next;
        s->wanted[row] = random_real(point);
        s->solution[row] = s->residual[row] = s->product[row] = slab.direction[row] = 0;
    }
    return s;
}

static void multiply(Solver* s) {
    s->slab.share_halos(&s->slab);
    for (size_t row = 0, next = 0; row < s->rows; ++row) {
        double sum = 0;
        for (; next < s->row_ends[row]; ++next) sum += s->entries[next] * s->slab.direction[s->columns[next]];
        s->product[row] = sum;
    }
}

static double dot(const Solver* s, const double* one, const double* other) {
    double sum = 0;
    for (size_t i = 0; i < s->rows; ++i) sum += one[i] * other[i];
    return s->slab.sum(sum);
}

void solve(Solver* s) {
    double* direction = s->slab.direction;
    for (size_t i = 0; i < s->rows; ++i) s->solution[i] = 0, direction[i] = s->residual[i] = s->wanted[i];
    s->residual_squared = dot(s, s->residual, s->residual);
    for (int step = 0; step < STEPS; ++step) {
        multiply(s);
        const double before = s->residual_squared, length = before / dot(s, direction, s->product);
        for (size_t i = 0; i < s->rows; ++i)
            s->solution[i] += length * direction[i], s->residual[i] -= length * s->product[i];
        s->residual_squared = dot(s, s->residual, s->residual);
        const double kept = s->residual_squared / before;
        for (size_t i = 0; i < s->rows; ++i) direction[i] = s->residual[i] + kept * direction[i];
    }
}

bool finish_solver(Solver* s) {
    for (size_t i = 0; i < s->rows; ++i) s->slab.direction[i] = s->solution[i];
    multiply(s);
    for (size_t i = 0; i < s->rows; ++i) s->product[i] -= s->wanted[i];
    const double error = sqrt(dot(s, s->product, s->product)), size = sqrt(dot(s, s->wanted, s->wanted));
    const bool is_right = error < 0.01 * size && fabs(error - sqrt(s->residual_squared)) < 1e-10 * size;
    free(s->row_ends), free(s->columns), free(s->entries), free(s);
    return is_right;
}
