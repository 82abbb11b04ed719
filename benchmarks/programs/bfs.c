/* Breadth-first search of a random graph, level by level. Workers claim vertices by compare-and-swap, and
 * append them to a shared queue in batches. */
#include <string.h>

#include "programs.h"

enum { DEGREE = 8, BATCH = 256 };

typedef struct {
    atomic_size_t length;
    uint32_t vertices[];
} Queue;

static size_t append(Queue* to, const uint32_t* batch, size_t count) {
    memcpy(&to->vertices[atomic_fetch_add(&to->length, count)], batch, count * sizeof *batch);
    return count;
}

void bfs(void) {
    const size_t vertices = scaled(2000000);
    uint32_t(*edges)[DEGREE] = shared_array(vertices, sizeof *edges, IN_RUNS);
    atomic_uint* levels = shared_array(vertices, sizeof *levels, IN_RUNS); /* from 1; 0 if not reached */
    Queue* reached = shared_array(vertices + 2, sizeof(uint32_t), IN_RUNS);
    FOR_OWN(vertex, vertices) {
        for (int i = 0; i < DEGREE; ++i) edges[vertex][i] = random_bits(vertex * DEGREE + i) % vertices;
    }
    if (worker == 0) { /* vertex 0 */
        reached->length = 1;
        levels[0] = 1;
    }
    start_timer();
    for (size_t first = 0, count = 1, level = 2; count > 0; ++level) {
        uint32_t batch[BATCH];
        size_t filled = 0, found = 0;
        FOR_OWN(i, count) {
            const uint32_t* ends = edges[reached->vertices[first + i]];
            for (const uint32_t* end = ends; end < ends + DEGREE; ++end) {
                unsigned none = 0;
                if (levels[*end] || !atomic_compare_exchange_strong(&levels[*end], &none, level)) continue;
                batch[filled++] = *end;
                if (filled == BATCH) found += append(reached, batch, filled), filled = 0;
            }
        }
        first += count;
        count = (size_t)sum_of((double)(found + append(reached, batch, filled)));
    }
    stop_timer();

    size_t count = 0;
    FOR_OWN(vertex, vertices) {
        count += levels[vertex] > 0;
        for (int i = 0; levels[vertex] && i < DEGREE; ++i) {
            const unsigned level = levels[edges[vertex][i]];
            check(level > 0 && level <= levels[vertex] + 1, "the levels at the ends of an edge");
        }
    }
    check(sum_of((double)count) == (double)reached->length, "the number of vertices reached");
}
