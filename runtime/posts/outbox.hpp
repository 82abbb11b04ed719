#pragma once

#include <atomic>

#include "runtime/posts/batch.hpp"
#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {

/// The calls that one thread, the writer, has posted and that have not left yet, in a buffer for each rank.
/// The writer appends with plain stores. Any thread may take calls out meanwhile, under a latch of the
/// caller's. Does no I/O.
class Outbox {
public:
    Outbox(std::size_t ranks, std::size_t capacity)
        : ranks_(ranks), capacity_(capacity), lanes_(new Lane[ranks]) {}

    // For the writer.

    /// False unless the call continues the rank's last run, and fits.
    [[gnu::always_inline]] bool continue_run(std::size_t rank, PostedFunction function, Bytes argument) {
        if (rank >= ranks_) return false;
        Lane& lane = lanes_[rank];
        const std::size_t used = lane.used.load(std::memory_order_relaxed);
        if (function != lane.function || argument.size() != lane.size || used >= lane.limit) return false;
        move_bytes(lane.bytes.get() + used, argument);
        lane.used.store(used + stride_of(argument.size()), std::memory_order_release);
        return true;
    }
    /// False if the call does not fit.
    bool start_run(std::size_t rank, PostedFunction function, FunctionId id, Bytes argument);
    /// Has every rank's next call start a run.
    void end_runs();
    /// Makes room again. Call it under the latch, right after `take`.
    void clear(std::size_t rank);

    // Under the latch.

    bool has_calls(std::size_t rank) const {
        return lanes_[rank].used.load(std::memory_order_acquire) != lanes_[rank].taken;
    }
    /// Whether it had calls at the last time of asking too, and none have been taken since.
    bool has_old_calls(std::size_t rank) { return std::exchange(lanes_[rank].is_old, has_calls(rank)); }
    /// The calls for that rank, with no label yet.
    Batch take(std::size_t rank, transport::BufferPool& pool);

private:
    /// In a buffer, a run's `length` is kOpen until the next one starts.
    static constexpr std::uint32_t kOpen = UINT32_MAX;

    struct Lane {
        std::atomic<std::uint32_t> used = 0;
        std::uint32_t limit = 0; // a further call of the open run fits while less is used
        std::uint32_t size = 0, open_run = 0;
        PostedFunction function = nullptr;
        std::unique_ptr<std::byte[]> bytes;
        std::uint32_t taken = 0, taken_run = 0; // the latter is where the last run that was reached starts
        bool is_old = false;

        RunHeader& header_at(std::size_t offset) const {
            return *reinterpret_cast<RunHeader*>(&bytes[offset]);
        }
    };

    const std::size_t ranks_, capacity_;
    const std::unique_ptr<Lane[]> lanes_;
};

/// For a call that fits no outbox.
Batch batch_of_one(FunctionId function, Bytes argument);

} // namespace yasmin::runtime
