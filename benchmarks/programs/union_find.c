/* Connected components by lock-free union-find with path halving: one long phase on 6 MB. */
#include "programs.h"

enum { ISLANDS = 1000, ISLAND_SIZE = 1500, VERTICES = ISLANDS * ISLAND_SIZE };

static uint32_t find(atomic_uint* parents, uint32_t vertex) {
    for (unsigned parent; (parent = parents[vertex]) != vertex;) {
        const uint32_t above = parents[parent];
        if (above != parent) atomic_compare_exchange_weak(&parents[vertex], &parent, above);
        vertex = above;
    }
    return vertex;
}

static void unite(atomic_uint* parents, uint32_t one, uint32_t other) {
    for (;;) {
        one = find(parents, one), other = find(parents, other);
        unsigned high = one > other ? one : other;
        if (one == other || atomic_compare_exchange_strong(&parents[high], &high, one + other - high)) return;
    }
}

/* No edge leaves an island, which is the vertices that are equal modulo ISLANDS. */
static uint32_t start_of(size_t edge) { return random_bits(2 * edge) % VERTICES; }
static uint32_t end_of(size_t edge) {
    return random_bits(2 * edge + 1) % ISLAND_SIZE * ISLANDS + start_of(edge) % ISLANDS;
}

void union_find(void) {
    const size_t edges = scaled(8000000);
    atomic_uint* parents = shared_array(VERTICES, sizeof *parents, IN_RUNS);
    FOR_OWN(vertex, VERTICES) atomic_init(&parents[vertex], vertex);
    start_timer();
    FOR_OWN(edge, edges) unite(parents, start_of(edge), end_of(edge));
    stop_timer();

    if (worker != 0) return;
    for (uint32_t vertex = 0; vertex < VERTICES; ++vertex)
        check(find(parents, vertex) % ISLANDS == vertex % ISLANDS, "a vertex's island");
    for (size_t edge = 0; edge < edges; ++edge)
        check(find(parents, start_of(edge)) == find(parents, end_of(edge)), "the ends of an edge");
}
