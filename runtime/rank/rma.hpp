#pragma once

#include "runtime/ipc/services.hpp"
#include "runtime/memory/segment_index.hpp"
#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {

/// Copies and atomics on memory of any kind, each by the quickest way that its kind allows.
class Rma {
public:
    explicit Rma(Services& services) : services_(services) {}

    /// With `wait`, the source may be reused and the destination read on return; without, after `complete`.
    void copy(std::byte* to, const std::byte* from, std::size_t size, bool wait);
    void zero(std::byte* to, std::size_t size);
    /// Does nothing for memory whose pages do not move.
    void prefetch(const void* address, std::size_t size, bool for_writing);
    /// Returns what the word held before.
    std::uint64_t apply(const Atomic& atomic, void* word);

    /// Waits until every copy so far, and all else on the main queue, has taken effect.
    void complete() {
        if (unfinished_.load(std::memory_order_relaxed)) drain();
    }

    /// An atomic that follows a put to the same rank, in the same packet if they fit.
    struct PutSignal {
        Place place;
        Atomic atomic;
    };

    // One-sided operations on another host's part of an explicit segment. The local side may be private,
    // paged or this host's explicit memory. Without `wait`, they end when `queue` is drained, and puts
    // and gets are loose.
    void put(Queue& queue, Node rank, Place place, Bytes source, bool wait,
             const PutSignal* put_signal = nullptr);
    void get(Queue& queue, Node rank, Place place, std::span<std::byte> destination, bool wait);
    /// `result` may be null.
    void atomic(Queue& queue, Node rank, Place place, const Atomic& atomic, void* result, bool wait);

private:
    /// The longest range from some address on that is all reached in one way.
    struct Extent {
        enum class Method { direct, one_sided, via_home };

        Method method = Method::direct;
        std::size_t size = 0;
        Place place;
        Layout::Part home;
    };

    Extent extent_at(const std::byte* address, std::size_t size) const;
    void read(const Extent& source, std::byte* to, bool wait);
    void write(const Extent& target, const std::byte* from, bool wait);
    void read_via_home(const Extent& source, std::byte* to);
    void write_via_home(const Extent& target, const std::byte* from);
    void put_in_steps(Queue& queue, Node rank, Place place, Bytes source, bool wait,
                      const PutSignal* put_signal);
    void drain();
    void note_unfinished() {
        if (!unfinished_.load(std::memory_order_relaxed)) unfinished_ = true;
    }

    Services& services_;
    std::atomic<bool> unfinished_ = false; // once set, it stays: other threads' copies may be under way
};

} // namespace yasmin::runtime
