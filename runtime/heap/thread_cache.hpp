#pragma once

#include "runtime/heap/arena.hpp"

namespace yasmin::runtime {

/// Small blocks of a rank's own part that one thread has freed, ready to be had again without a latch. They
/// leave in the order in which they came, and the newest of each class are in quarantine.
class ThreadCache {
public:
    static constexpr std::size_t kLargest = 1024;
    static constexpr std::size_t kClasses = class_of(kLargest) + 1;
    static constexpr std::uint32_t kRoom = 64; // for each class

    static std::size_t class_for(std::size_t size) {
        return kClassOfGrains[divide_up(size, Arena::kAlignment)];
    }

    /// What the marks of its blocks hold. Few threads of a rank have the same.
    std::uint8_t mark() const { return mark_; }

    /// Null if there is none to spare, or the next one has been freed elsewhere too.
    std::byte* take(std::size_t size_class) {
        if (in_[size_class] - out_[size_class] <= Arena::kQuarantine) return nullptr;
        const Entry& entry = entries_[size_class][out_[size_class] % kRoom];
        if (entry.mark->load(std::memory_order_relaxed) != mark_) return nullptr;
        std::byte* const block = entry.block;
        Arena::Mark& mark = *entry.mark;
        ++out_[size_class];
        mark.store(Arena::kInUse, std::memory_order_relaxed);
        return block;
    }

    std::uint32_t count(std::size_t size_class) const { return in_[size_class] - out_[size_class]; }
    /// There must be room.
    void keep(std::size_t size_class, std::byte* block, Arena::Mark& mark) {
        entries_[size_class][in_[size_class]++ % kRoom] = {block, &mark};
        mark.store(mark_, std::memory_order_relaxed);
    }
    /// The oldest, which keeps its mark. There must be one.
    std::byte* evict(std::size_t size_class) {
        return entries_[size_class][out_[size_class]++ % kRoom].block;
    }
    void forget_all() { out_ = in_; }

private:
    struct Entry {
        std::byte* block;
        Arena::Mark* mark;
    };

    static constexpr auto kClassOfGrains = [] {
        std::array<std::uint8_t, kLargest / Arena::kAlignment + 1> all{};
        for (std::size_t grains = 0; grains < all.size(); ++grains)
            all[grains] = class_of(grains * Arena::kAlignment);
        return all;
    }();
    static inline std::atomic<unsigned> made = 0;

    const std::uint8_t mark_ = Arena::kFirstCacheMark + made++ % (256 - Arena::kFirstCacheMark);
    std::array<std::uint32_t, kClasses> in_{}, out_{};
    Entry entries_[kClasses][kRoom]{};
};

} // namespace yasmin::runtime
