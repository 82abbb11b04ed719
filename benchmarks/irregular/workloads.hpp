// What both versions of the irregular workloads share: their input, and each rank's data structures. So they
// differ only in how they communicate.
//
// irregular WORKLOAD SIZE prints its time, and a "check" that is the same for every version.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

extern "C" {
#include "../measure.h"
}

inline int rank, ranks;

inline std::uint64_t hash_of(std::uint64_t bits) {
    bits = (bits + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    return bits ^ bits >> 32;
}

/// Calls `visit` with this rank's share of `count` 21-mers, none of them 0. Most occur more than once.
template <class Visit>
void for_each_kmer(std::uint64_t count, const Visit& visit) {
    for (std::uint64_t i = count * rank / ranks, end = count * (rank + 1) / ranks; i < end; ++i)
        visit(1 + (hash_of((hash_of(i) >> 32) * (count / 2) >> 32) >> 22));
}

inline int owner_of_kmer(std::uint64_t kmer) { return static_cast<int>((hash_of(kmer) >> 32) * ranks >> 32); }
inline std::uint64_t check_of(std::uint64_t kmer, std::uint64_t count) {
    return hash_of(kmer + (count << 48)) >> 44;
}

/// Linear probing in fresh memory, at most half full.
class KmerTable {
public:
    void allocate(std::uint64_t kmers) {
        mask_ = std::bit_ceil(kmers / ranks + 64) - 1;
        slots_ = static_cast<Slot*>(std::calloc(mask_ + 1, sizeof(Slot)));
    }
    /// GCC drops a call that does nothing but prefetch, unless it is inlined first.
    [[gnu::always_inline]] void prefetch(std::uint64_t kmer) const {
        __builtin_prefetch(&slots_[hash_of(kmer) & mask_]);
    }
    void add(std::uint64_t kmer) {
        std::uint64_t at = hash_of(kmer) & mask_;
        while (slots_[at].kmer != 0 && slots_[at].kmer != kmer) at = (at + 1) & mask_;
        slots_[at] = {kmer, slots_[at].count + 1};
    }
    std::uint64_t check() const {
        std::uint64_t sum = 0;
        for (std::uint64_t at = 0; at <= mask_; ++at)
            sum += slots_[at].kmer ? check_of(slots_[at].kmer, slots_[at].count) : 0;
        return sum;
    }

private:
    struct Slot {
        std::uint64_t kmer, count;
    };
    Slot* slots_ = nullptr;
    std::uint64_t mask_ = 0;
};

/// This rank's vertices of a random directed graph, and the state of a breadth-first search from vertex 0.
class Search {
public:
    using Vertex = std::uint32_t;
    static constexpr std::size_t kDegree = 8;

    static int owner_of(Vertex vertex) { return static_cast<int>(vertex % ranks); }

    void build(Vertex vertices) {
        for (std::uint64_t vertex = rank; vertex < vertices; vertex += ranks) {
            for (std::size_t i = 0; i < kDegree; ++i)
                edges_.push_back(hash_of(vertex * kDegree + i) % vertices);
        }
        is_reached_.resize(edges_.size() / kDegree);
        if (rank == 0) reach(0);
    }
    void reach(Vertex vertex) {
        if (!std::exchange(is_reached_[vertex / ranks], true)) next_.push_back(vertex / ranks);
    }
    /// Returns the number of this rank's vertices in the new level.
    std::uint64_t start_level() {
        level_.swap(next_);
        next_.clear();
        check_ += ++distance_ * level_.size();
        return level_.size();
    }
    template <class Visit>
    void for_each_neighbour(const Visit& visit) const {
        for (const std::size_t own : level_) {
            for (std::size_t i = 0; i < kDegree; ++i) visit(edges_[own * kDegree + i]);
        }
    }
    std::uint64_t check() const { return check_; }

private:
    std::vector<Vertex> edges_, level_, next_;
    std::vector<char> is_reached_;
    std::uint64_t distance_ = 0, check_ = 0;
};

/// `Library` has a barrier, a sum and an all-to-all exchange.
template <class Library>
struct Timer {
    /// Times `work` between two barriers. Then `check` gives this rank's part of the result.
    template <class Work, class Check>
    static void once(const Work& work, const Check& check) {
        Library::barrier();
        const double start = now();
        work();
        Library::barrier();
        const double time = now() - start;
        const std::uint64_t sum = Library::sum(check());
        if (rank > 0) return;
        report("us", time);
        report("check", static_cast<double>(sum % 1000));
    }

    static void all_to_all(std::size_t bytes_each) {
        static std::vector<char> send, receive;
        static std::size_t size;
        size = bytes_each;
        send.assign(size * ranks, 1);
        receive.assign(size * ranks, 0);
        const double time = median_time(size > 100'000 ? 31 : 2001,
                                        [] { Library::all_to_all(send.data(), receive.data(), size); });
        if (rank == 0) report("us", time);
    }
};
