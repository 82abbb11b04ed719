#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Consecutive pages of a segment.
struct Run {
    std::uint64_t first = 0;
    std::uint64_t count = 1;

    std::uint64_t end() const { return first + count; }
    bool overlaps(Run other) const { return first < other.end() && other.first < end(); }
};

/// A State for each page of a segment, made when a page near it is first looked at.
template <class State>
class PageTable {
public:
    static constexpr std::uint64_t kChunk = 64;

    /// No run that is visited is longer than `longest_run`.
    PageTable(std::uint64_t longest_run, std::function<State(std::uint64_t page)> initial)
        : longest_run_(longest_run), initial_(std::move(initial)) {}

    State& operator[](std::uint64_t page) { return chunk_of(page)[page % kChunk]; }

    /// Cuts `pages` into runs whose pages are in equal states, and calls `visit(run, state)` for each.
    /// What the visitor does to the state holds for every page of the run.
    template <class Visit>
    void for_each_run(Run pages, const Visit& visit) {
        for (std::uint64_t page = pages.first; page < pages.end();) {
            State* const first = &(*this)[page];
            const std::uint64_t most = std::min({pages.end() - page, kChunk - page % kChunk, longest_run_});
            State state = *first;
            std::uint64_t count = 1;
            while (count < most && first[count] == state) ++count;
            visit(Run{page, count}, state);
            if (!(state == *first)) std::fill_n(first, count, state);
            page += count;
        }
    }

    /// The same for those of `pages` that have a state already, however many the others are.
    template <class Visit>
    void for_each_known_run(Run pages, const Visit& visit) {
        for (auto chunk = chunks_.lower_bound(pages.first / kChunk);
             chunk != chunks_.end() && chunk->first * kChunk < pages.end(); ++chunk) {
            const std::uint64_t first = std::max(pages.first, chunk->first * kChunk);
            for_each_run({first, std::min(pages.end(), (chunk->first + 1) * kChunk) - first}, visit);
        }
    }

    /// Frees the states of the chunk around `page` if they are all as they started.
    void forget_if_initial(std::uint64_t page) {
        const auto chunk = chunks_.find(page / kChunk);
        if (chunk == chunks_.end()) return;
        for (std::uint64_t i = 0; i < kChunk; ++i) {
            if (!(chunk->second[i] == initial_(chunk->first * kChunk + i))) return;
        }
        chunks_.erase(chunk);
        last_ = nullptr;
    }

    /// The first page from `page` on that has a state, starting again at the lowest after the highest.
    std::uint64_t next_known(std::uint64_t page) const {
        auto chunk = chunks_.lower_bound(page / kChunk);
        if (chunk == chunks_.end()) return chunks_.begin()->first * kChunk;
        return std::max(page, chunk->first * kChunk);
    }
    std::size_t known_pages() const { return chunks_.size() * kChunk; }

private:
    using Chunk = std::array<State, kChunk>;

    Chunk& chunk_of(std::uint64_t page) {
        const std::uint64_t number = page / kChunk;
        if (last_ && last_number_ == number) return *last_;
        const auto [found, is_new] = chunks_.try_emplace(number);
        for (std::uint64_t i = 0; is_new && i < kChunk; ++i) found->second[i] = initial_(number * kChunk + i);
        last_number_ = number;
        return *(last_ = &found->second);
    }

    std::uint64_t longest_run_;
    std::function<State(std::uint64_t)> initial_;
    std::map<std::uint64_t, Chunk> chunks_;
    Chunk* last_ = nullptr;
    std::uint64_t last_number_ = 0;
};

} // namespace yasmin::runtime
