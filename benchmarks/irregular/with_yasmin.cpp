// The irregular workloads with posted calls.
#include <cstring>
#include <string_view>
#include <yasmin.hpp>

#include "workloads.hpp"

namespace {

struct Library {
    static void barrier() { sci_barrier(sci_world()); }
    static std::uint64_t sum(std::uint64_t value) { return yasmin::Group::world().reduce(value); }
    static void all_to_all(const char* send, char* receive, std::size_t size) {
        sci_alltoall(sci_world(), send, receive, size);
    }
};

KmerTable table;
Search search;

void count_by_posts(std::uint64_t kmers) {
    table.allocate(kmers);
    const auto post = [](std::uint64_t kmer) {
        yasmin::post(owner_of_kmer(kmer), [kmer] { table.add(kmer); });
    };
    Timer<Library>::once([&] { for_each_kmer(kmers, post); }, [] { return table.check(); });
}

void count_with_prefetch(std::uint64_t kmers) {
    table.allocate(kmers);
    const auto post = [](std::uint64_t kmer) {
        const sci_post_fn add = [](const void* argument, std::size_t) {
            if (const void* later = sci_post_peek(argument, 16))
                table.prefetch(*static_cast<const std::uint64_t*>(later));
            table.add(*static_cast<const std::uint64_t*>(argument));
        };
        sci_post(owner_of_kmer(kmer), add, &kmer, sizeof kmer);
    };
    Timer<Library>::once([&] { for_each_kmer(kmers, post); }, [] { return table.check(); });
}

/// The map is not told how many keys will come.
void count_in_map(std::uint64_t kmers) {
    yasmin::Map<std::uint64_t, std::uint64_t> counts;
    const auto add = [&](std::uint64_t kmer) { counts.update(kmer, [](std::uint64_t& count) { ++count; }); };
    Timer<Library>::once([&] { for_each_kmer(kmers, add); },
                         [&] {
                             std::uint64_t sum = 0;
                             for (const auto& [kmer, count] : counts) sum += check_of(kmer, count);
                             return sum;
                         });
}

void search_levels() {
    while (Library::sum(search.start_level()) > 0) {
        search.for_each_neighbour([](Search::Vertex vertex) {
            yasmin::post(Search::owner_of(vertex), [vertex] { search.reach(vertex); });
        });
        Library::barrier();
    }
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 3) return 2;
    const yasmin::Session session;
    rank = sci_get_rank(sci_world());
    ranks = sci_get_groupsize(sci_world());
    const std::string_view workload = argv[1];
    const std::uint64_t size = std::atol(argv[2]);
    if (workload == "kmers") count_by_posts(size);
    if (workload == "peek") count_with_prefetch(size);
    if (workload == "map") count_in_map(size);
    if (workload == "alltoall") Timer<Library>::all_to_all(size);
    if (workload == "bfs") {
        search.build(size);
        Timer<Library>::once(search_levels, [] { return search.check(); });
    }
} catch (const std::exception& error) {
    sci_abort_with(error.what());
}
