/* Builds a quadtree of points under a lock in each leaf, and then counts every point's neighbours in it. */
#include <math.h>

#include "../measure.h"
#include "programs.h"

enum { LEAF_SIZE = 8, NEIGHBOURS = 60 };

typedef struct {
    double x, y;
} Point;

typedef struct Cell {
    Mutex mutex;
    struct Cell* _Atomic quarters; /* null in a leaf */
    Point centre;
    double reach;
    int count;
    Point points[LEAF_SIZE];
} Cell;

static Point point_at(size_t i) { return (Point){random_real(2 * i), random_real(2 * i + 1)}; }
static int quarter_of(const Cell* cell, Point p) {
    return (p.x >= cell->centre.x) + 2 * (p.y >= cell->centre.y);
}
static bool is_near(Point a, Point b, double reach) {
    return fabs(a.x - b.x) <= reach && fabs(a.y - b.y) <= reach;
}

static void split(Cell* cell) {
    Cell* quarters = shared_block(4 * sizeof *quarters);
    const double reach = cell->reach / 2;
    for (int i = 0; i < 4; ++i) {
        quarters[i].centre =
            (Point){cell->centre.x + (i & 1 ? reach : -reach), cell->centre.y + (i & 2 ? reach : -reach)};
        quarters[i].reach = reach;
    }
    for (int i = 0; i < cell->count; ++i) {
        Cell* to = &quarters[quarter_of(cell, cell->points[i])];
        to->points[to->count++] = cell->points[i];
    }
    cell->quarters = quarters;
}

static void insert(Cell* cell, Point p) {
    for (bool placed = false; !placed;) {
        while (cell->quarters) cell = &cell->quarters[quarter_of(cell, p)];
        lock(&cell->mutex);
        if (!cell->quarters && cell->count == LEAF_SIZE) split(cell);
        placed = !cell->quarters;
        if (placed) cell->points[cell->count++] = p;
        unlock(&cell->mutex);
    }
}

static size_t count_near(const Cell* cell, Point p, double reach) {
    if (!is_near(cell->centre, p, cell->reach + reach)) return 0;
    size_t count = 0;
    const Cell* quarters = cell->quarters;
    for (int i = 0; i < (quarters ? 4 : cell->count); ++i)
        count += quarters ? count_near(&quarters[i], p, reach) : is_near(cell->points[i], p, reach);
    return count;
}

void tree(void) {
    const size_t points = scaled(250000);
    const double reach = sqrt((double)NEIGHBOURS / (double)points);
    Cell* root = shared_array(1, sizeof *root, IN_RUNS);
    if (worker == 0) root->reach = 1;
    start_timer();
    const double start = now();
    FOR_OWN(i, points) insert(root, point_at(i));
    barrier();
    if (worker == 0) report("building_ms", (now() - start) / 1000);
    size_t pairs = 0;
    FOR_OWN(i, points) pairs += count_near(root, point_at(i), reach) - 1;
    stop_timer();

    check(fmod(sum_of((double)pairs), 2) == 0, "the pairs, each of which counts twice");
    check(count_near(root, root->centre, 1) == points, "the number of points");
    size_t near = 0;
    for (size_t i = 0; i < points; ++i) near += is_near(point_at(i), point_at(worker), reach);
    check(count_near(root, point_at(worker), reach) == near, "a point's neighbours");
}
