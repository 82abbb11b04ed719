#pragma once

#include <mutex>

#include "runtime/memory/segment.hpp"

namespace yasmin::runtime {

/// Finds the segment at an address. Look-ups take no lock and are safe in a signal handler.
class SegmentIndex {
public:
    static constexpr std::size_t kMaxSegments = 16384;

    /// Null for private memory.
    Segment* find(const volatile void* address) const {
        const auto byte = reinterpret_cast<std::uintptr_t>(address);
        while (true) {
            const unsigned version = version_.load(std::memory_order_acquire);
            Segment* found = search(byte);
            std::atomic_thread_fence(std::memory_order_acquire);
            if (version % 2 == 0 && version_.load(std::memory_order_relaxed) == version) return found;
        }
    }

    /// Whether any segment `is_paged`.
    bool any_paged() const { return paged_.load(std::memory_order_relaxed) > 0; }
    bool all_paged() const {
        return paged_.load(std::memory_order_relaxed) == count_.load(std::memory_order_relaxed);
    }

    /// False if there are too many.
    bool add(Segment& segment);
    void remove(const Segment& segment);

    /// The lowest address from `start` on where `size` bytes would touch no segment.
    std::uintptr_t first_gap(std::uintptr_t start, std::size_t size) const;

private:
    struct Entry {
        std::atomic<std::uintptr_t> start, end;
        std::atomic<Segment*> segment;

        void set(std::uintptr_t from, std::uintptr_t to, Segment* to_segment) {
            start = from, end = to, segment = to_segment;
        }
        void set(const Entry& other) { set(other.start, other.end, other.segment); }
    };

    Segment* search(std::uintptr_t byte) const {
        std::size_t low = 0, high = count_.load(std::memory_order_relaxed);
        while (low < high) {
            const std::size_t middle = (low + high) / 2;
            if (byte < entries_[middle].start.load(std::memory_order_relaxed)) {
                high = middle;
            } else if (byte >= entries_[middle].end.load(std::memory_order_relaxed)) {
                low = middle + 1;
            } else {
                return entries_[middle].segment.load(std::memory_order_relaxed);
            }
        }
        return nullptr;
    }

    void change(FunctionRef<void()> edit);

    std::atomic<unsigned> version_{0}; // odd during a change
    std::atomic<std::size_t> count_{0}, paged_{0};
    Entry entries_[kMaxSegments]{}; // by address
    mutable std::mutex changing_;
};

/// This process's segments. It needs no construction, so it can be asked at any time.
extern constinit SegmentIndex segment_index;

} // namespace yasmin::runtime
