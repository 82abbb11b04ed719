// bfs [VERTICES [EDGES_EACH]]: breadth-first search of a random graph, level by level. Each rank keeps its
// own vertices in private memory, and an edge is followed by posting a call to the owner of its far end.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <yasmin.hpp>

using Vertex = std::uint32_t;

struct Node {
    std::vector<Vertex> neighbours;
    bool is_reached = false;
};

// Posted functions find these in the rank that runs them.
int ranks;
std::vector<Node> nodes;
std::vector<Vertex> next_level;

int owner_of(Vertex vertex) { return static_cast<int>(vertex % ranks); }
Node& node_of(Vertex vertex) { return nodes[vertex / ranks]; }

void add_edge(Vertex from, Vertex to) {
    yasmin::post(owner_of(from), [from, to] { node_of(from).neighbours.push_back(to); });
}

void reach(Vertex vertex) {
    yasmin::post(owner_of(vertex), [vertex] {
        if (!std::exchange(node_of(vertex).is_reached, true)) next_level.push_back(vertex);
    });
}

/// Stands in for an edge list that each rank reads a part of.
Vertex far_end_of(std::uint64_t edge, Vertex vertices) {
    std::uint64_t bits = (edge + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    return (bits >> 32) % vertices;
}

int main(int argc, char** argv) try {
    const yasmin::Session session;
    const yasmin::Group world = yasmin::Group::world();
    const long vertices = argc > 1 ? std::atol(argv[1]) : 1'000'000,
               edges_each = argc > 2 ? std::atol(argv[2]) : 4;
    if (vertices < 1 || vertices > INT32_MAX || edges_each < 0)
        sci_abort_with("usage: bfs [VERTICES [EDGES_EACH]]");
    const int rank = world.rank();
    ranks = world.size();
    nodes.resize(vertices / ranks + 1);

    for (Vertex from = rank; from < vertices; from += ranks) {
        for (long edge = from * edges_each; edge < (from + 1) * edges_each; ++edge) {
            const Vertex to = far_end_of(edge, vertices);
            add_edge(from, to);
            add_edge(to, from);
        }
    }
    if (rank == 0) reach(0);
    for (int distance = 0;; ++distance) {
        world.barrier(); // all calls have run
        const std::vector<Vertex> level = std::exchange(next_level, {});
        const std::uint64_t found = world.reduce<std::uint64_t>(level.size());
        if (found == 0) break;
        if (rank == 0) std::printf("distance %d: %lu\n", distance, found);
        for (const Vertex vertex : level) {
            for (const Vertex neighbour : node_of(vertex).neighbours) reach(neighbour);
        }
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
