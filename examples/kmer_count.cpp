// kmer_count FILE [K]: counts the k-mers of a FASTA file in a yasmin::Map, and prints how many occur once,
// twice and so on. Each rank reads a part of the file. A k-mer and its reverse complement count as one.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <yasmin.hpp>

using Counts = yasmin::Map<std::uint64_t, std::uint64_t>;

/// The last k bases, two bits each, on both strands.
class Window {
public:
    explicit Window(int k) : k_(k) {}

    /// True if a k-mer ends with this letter. One that is no base starts the window again.
    bool push(char letter) {
        const std::size_t place = std::string_view("ACGTacgt").find(letter);
        if (place == std::string_view::npos) return length_ = 0, false;
        const std::uint64_t base = place % 4;
        forward_ = (forward_ << 2 | base) & (UINT64_MAX >> (64 - 2 * k_));
        reverse_ = reverse_ >> 2 | (3 - base) << (2 * k_ - 2);
        length_ = std::min(length_ + 1, k_);
        return length_ == k_;
    }
    std::uint64_t kmer() const { return std::min(forward_, reverse_); }

private:
    int k_, length_ = 0;
    std::uint64_t forward_ = 0, reverse_ = 0;
};

/// Counts the k-mers that begin in the lines that begin in [begin, end). The last may run on beyond that.
void count_part(std::ifstream& file, long begin, long end, int k, Counts& counts) {
    std::string line;
    long position = begin;
    if (begin > 0 && std::getline(file.seekg(begin - 1), line)) position += static_cast<long>(line.size());
    Window window(k);
    for (int beyond = 0; beyond < k && std::getline(file, line);
         position += static_cast<long>(line.size()) + 1) {
        const std::string_view letters = line[0] == '>' ? ">" : std::string_view(line);
        for (const char letter : letters) {
            if (letter == '\r') continue;
            if (position >= end && ++beyond >= k) return;
            if (window.push(letter)) counts.update(window.kmer(), [](std::uint64_t& count) { ++count; });
        }
    }
}

int main(int argc, char** argv) try {
    const yasmin::Session session;
    const yasmin::Group world = yasmin::Group::world();
    const int rank = world.rank(), ranks = world.size(), k = argc > 2 ? std::atoi(argv[2]) : 21;
    std::ifstream file(argc > 1 ? argv[1] : "", std::ios::binary | std::ios::ate);
    const long size = file.tellg();
    if (size < 0 || k < 1 || k > 32) sci_abort_with("usage: kmer_count FILE [K], with K from 1 to 32");
    file.seekg(0);

    Counts counts;
    count_part(file, size * rank / ranks, size * (rank + 1) / ranks, k, counts);
    const std::size_t distinct = counts.size();

    constexpr std::uint64_t kMost = 10;
    std::uint64_t spectrum[kMost + 1] = {};
    for (const auto& [kmer, count] : counts) ++spectrum[std::min(count, kMost)];
    world.reduce(spectrum, spectrum, kMost + 1);
    if (rank > 0) return 0;
    std::printf("%zu distinct %d-mers\n", distinct, k);
    for (std::uint64_t count = 1; count <= kMost; ++count) {
        if (spectrum[count] > 0)
            std::printf("%lu%s: %lu\n", count, count == kMost ? " or more" : "", spectrum[count]);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
