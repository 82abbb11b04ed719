/* Blocked LU factorisation of a diagonally dominant matrix of side 1536. The columns of blocks go to
 * the workers round-robin, and the owner of the next one factorises it while the others are still updating
 * theirs. */
#include <math.h>
#include <stdlib.h>

#include "kernels.h"

enum { B = 32 };
typedef double Block[B][B];

static double entry(size_t side, size_t row, size_t column) {
    return random_real(row * side + column) + (row == column ? (double)side : 0);
}

static void subtract_row(double* restrict row, double factor, const double* restrict other) {
    for (int j = 0; j < B; ++j) row[j] -= factor * other[j];
}

/* Factorises the diagonal block of a column, and divides those below by it. */
static void factorise_column(Block* column, size_t step, size_t blocks) {
    double(*diagonal)[B] = column[step];
    for (size_t block = step; block < blocks; ++block) {
        for (int i = 0; i < B; ++i) {
            double* row = column[block][i];
            for (int k = 0; k < (block == step ? i : B); ++k) {
                row[k] /= diagonal[k][k];
                for (int j = k + 1; j < B; ++j) row[j] -= row[k] * diagonal[k][j];
            }
        }
    }
}

static void update_column(Block* column, Block* pivots, size_t step, size_t blocks) {
    for (size_t block = step; block < blocks; ++block) {
        for (int i = 0; i < B; ++i) {
            for (int k = 0; k < (block == step ? i : B); ++k)
                subtract_row(column[block][i], pivots[block][i][k], column[step][k]);
        }
    }
}

static double* element(Block* matrix, size_t side, size_t row, size_t column) {
    return &matrix[column / B * (side / B) + row / B][row % B][column % B];
}

/* L times U must have the same sums of rows as the matrix had. */
static double verify(Block* matrix, size_t side) {
    double *upper_sums = calloc(side, sizeof(double)), digest = 0;
    for (size_t row = 0; row < side; ++row) {
        double expected = 0, lower_sum = 0;
        for (size_t column = 0; column < side; ++column) {
            const double factor = *element(matrix, side, row, column);
            expected += entry(side, row, column);
            if (column < row) lower_sum += factor * upper_sums[column];
            if (column >= row) upper_sums[row] += factor;
        }
        check(fabs(lower_sum + upper_sums[row] - expected) < 1e-8, "LU");
        digest += upper_sums[row];
    }
    free(upper_sums);
    return digest;
}

double lu(int shrink) {
    const size_t blocks = 48 >> shrink, side = blocks * B;
    Block* matrix = shared_array(blocks, blocks * sizeof(Block), IN_TURN);
    for (size_t column = worker; column < blocks; column += workers) {
        for (size_t i = 0; i < side * B; ++i)
            *element(matrix, side, i / B, column * B + i % B) = entry(side, i / B, column * B + i % B);
    }
    start_timer();
    if (worker == 0) factorise_column(matrix, 0, blocks);
    for (size_t step = 0; step + 1 < blocks; ++step) {
        barrier();
        for (size_t column = step + 1; column < blocks; ++column) {
            if (column % workers != (size_t)worker) continue;
            update_column(&matrix[column * blocks], &matrix[step * blocks], step, blocks);
            if (column == step + 1) factorise_column(&matrix[column * blocks], column, blocks);
        }
    }
    stop_timer();
    return worker == 0 ? verify(matrix, side) : 0;
}
