// The irregular workloads in MPI's usual way: each rank sorts its items by owner, and one MPI_Alltoallv moves
// them.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <memory>
#include <string_view>

#include "workloads.hpp"

namespace {

struct Library {
    static void barrier() { MPI_Barrier(MPI_COMM_WORLD); }
    static std::uint64_t sum(std::uint64_t value) {
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        return value;
    }
    static void all_to_all(const char* send, char* receive, std::size_t size) {
        const int count = static_cast<int>(size);
        MPI_Alltoall(send, count, MPI_CHAR, receive, count, MPI_CHAR, MPI_COMM_WORLD);
    }
};

/// Its buffers are allocated once, for the worst case, and take memory only as far as they are used.
template <class Item>
class Exchange {
public:
    Exchange(std::size_t most_from_each, MPI_Datatype type)
        : type_(type),
          outgoing_(new Item[most_from_each * ranks]),
          incoming_(new Item[most_from_each * ranks]) {
        for (int to = 0; to < ranks; ++to) sent_at_[to] = static_cast<int>(to * most_from_each);
    }

    void add(int owner, Item item) { outgoing_[sent_at_[owner] + sent_[owner]++] = item; }

    template <class Take>
    void deliver(const Take& take) {
        MPI_Alltoall(sent_.data(), 1, MPI_INT, received_.data(), 1, MPI_INT, MPI_COMM_WORLD);
        int total = 0;
        for (int from = 0; from < ranks; ++from)
            received_at_[from] = std::exchange(total, total + received_[from]);
        MPI_Alltoallv(outgoing_.get(), sent_.data(), sent_at_.data(), type_, incoming_.get(),
                      received_.data(), received_at_.data(), type_, MPI_COMM_WORLD);
        for (int i = 0; i < total; ++i) take(incoming_[i]);
        sent_.assign(ranks, 0);
    }

private:
    MPI_Datatype type_;
    std::unique_ptr<Item[]> outgoing_, incoming_;
    std::vector<int> sent_ = std::vector<int>(ranks), sent_at_ = sent_, received_ = sent_,
                     received_at_ = sent_;
};

void count(std::uint64_t kmers) {
    KmerTable table;
    table.allocate(kmers);
    Exchange<std::uint64_t> exchange(kmers / ranks + 1, MPI_UINT64_T);
    const auto work = [&] {
        for_each_kmer(kmers, [&](std::uint64_t kmer) { exchange.add(owner_of_kmer(kmer), kmer); });
        exchange.deliver([&](std::uint64_t kmer) { table.add(kmer); });
    };
    Timer<Library>::once(work, [&] { return table.check(); });
}

void search_graph(std::uint64_t vertices) {
    Search search;
    search.build(vertices);
    Exchange<Search::Vertex> exchange((vertices / ranks + 1) * Search::kDegree, MPI_UINT32_T);
    const auto work = [&] {
        while (Library::sum(search.start_level()) > 0) {
            search.for_each_neighbour(
                [&](Search::Vertex vertex) { exchange.add(Search::owner_of(vertex), vertex); });
            exchange.deliver([&](Search::Vertex vertex) { search.reach(vertex); });
        }
    };
    Timer<Library>::once(work, [&] { return search.check(); });
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const std::string_view workload = argv[1];
    const std::uint64_t size = std::atol(argv[2]);
    if (workload == "kmers") count(size);
    if (workload == "bfs") search_graph(size);
    if (workload == "alltoall") Timer<Library>::all_to_all(size);
    return MPI_Finalize();
}
