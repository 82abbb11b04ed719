// Random series of puts, and what a target may hold while they are in flight.
#pragma once

#include <algorithm>
#include <random>

#include "runtime/transport/endpoint.hpp"

namespace yasmin::runtime::transport {

/// Each put fills its words with its own number, from 1.
class RandomPuts {
public:
    static constexpr std::size_t kSlots = 24, kSlotWords = 2100, kWords = kSlots * kSlotWords, kCount = 30;

    struct Put {
        std::size_t first_word;
        std::vector<std::uint64_t> words;
        Order order;
        bool after_fence;
        std::size_t stage; // it must not show before all puts of earlier stages are complete

        Place place(Id segment) const { return {segment, 8 * first_word}; }
        Bytes bytes() const { return std::as_bytes(std::span(words)); }
    };

    explicit RandomPuts(std::mt19937& random) {
        for (std::size_t number = 1, stage = 0; number <= kCount; ++number) {
            const std::size_t slots = random() % 8 ? 1 : 6, size = random() % 8 ? slots * kSlotWords : 1;
            const Order order = random() % 8 ? Order::loose : Order::kept;
            const bool fenced = random() % 8 == 0;
            stage += fenced || order == Order::kept || (number > 1 && puts.back().order == Order::kept);
            puts.push_back({random() % (kSlots - slots + 1) * kSlotWords, std::vector(size, number), order,
                            fenced, stage});
        }
    }

    /// Looks at the first word of each slot. False if a put shows too early, or has undone a later one.
    bool allow(std::span<const std::uint64_t> memory) {
        std::uint64_t latest = 0;
        for (std::size_t slot = 0; slot < kSlots; ++slot) {
            const std::uint64_t number = memory[slot * kSlotWords];
            if (number < std::exchange(seen_[slot], number)) return false;
            latest = std::max(latest, number);
        }
        for (std::size_t number = 1; number < latest; ++number) {
            const Put& put = puts[number - 1];
            for (std::size_t word = 0; word < put.words.size(); word += kSlotWords) {
                if (memory[put.first_word + word] >= number) continue;
                if (put.stage != puts[latest - 1].stage) return false;
                were_overtaken = true;
            }
        }
        return true;
    }

    std::vector<std::uint64_t> outcome() const {
        std::vector<std::uint64_t> memory(kWords);
        for (const Put& put : puts) std::copy(put.words.begin(), put.words.end(), &memory[put.first_word]);
        return memory;
    }

    std::vector<Put> puts;
    bool were_overtaken = false;

private:
    std::uint64_t seen_[kSlots]{};
};

} // namespace yasmin::runtime::transport
