// word_count FILE: prints a text's commonest words. The text is read straight into shared memory, and all
// ranks count into one std::map.
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <fstream>
#include <map>
#include <yasmin.hpp>

using Word = yasmin::string;

struct Tally {
    yasmin::Mutex mutex;
    yasmin::map<Word, long> counts;
};

bool is_letter(unsigned char byte) { return std::isalpha(byte); }

/// Counts the words that begin in this rank's part. The last may run on into the next.
std::map<std::string, long> count_own_words(const yasmin::Segment<char>& text) {
    std::map<std::string, long> counts;
    for (char& first : text.own_part()) {
        if (!is_letter(first) || (&first != text.begin() && is_letter((&first)[-1]))) continue;
        ++counts[{&first, std::find_if_not(&first, text.end(), is_letter)}];
    }
    return counts;
}

void print_commonest(const Tally& tally) {
    std::multimap<long, const Word*, std::greater<>> ranking;
    for (const auto& [word, count] : tally.counts) ranking.emplace(count, &word);
    int left = 10;
    for (auto next = ranking.begin(); next != ranking.end() && left-- > 0; ++next)
        std::printf("%ld %s\n", next->first, next->second->c_str());
}

int main(int argc, char** argv) try {
    const yasmin::Session session;
    const yasmin::Group world = yasmin::Group::world();
    const bool first = world.rank() == 0;

    std::ifstream file;
    if (first && argc == 2) file.open(argv[1], std::ios::binary | std::ios::ate);
    const long size = world.broadcast<long>(file.tellg(), 0);
    if (size < 0) {
        if (first) std::fputs("usage: word_count FILE\n", stderr);
        return 2;
    }
    const yasmin::Segment<char> text(world, size);
    if (first && !file.seekg(0).read(text.data(), size)) throw std::runtime_error("cannot read the file");
    Tally& tally = *world.broadcast(first ? yasmin::make<Tally>() : nullptr, 0);

    const std::map<std::string, long> own = count_own_words(text);
    {
        const std::scoped_lock guard(tally.mutex);
        for (const auto& [word, count] : own) tally.counts[Word(word)] += count;
    }
    world.barrier();
    if (first) print_commonest(tally);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
