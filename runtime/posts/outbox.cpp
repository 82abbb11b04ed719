#include "runtime/posts/outbox.hpp"

namespace yasmin::runtime {
namespace {

void append(Batch& batch, Bytes bytes) {
    copy_bytes(batch.buffer.bytes.get() + batch.size, bytes);
    batch.size += bytes.size();
}

} // namespace

bool Outbox::start_run(std::size_t rank, PostedFunction function, FunctionId id, Bytes argument) {
    Lane& lane = lanes_[rank];
    const std::size_t used = lane.used.load(std::memory_order_relaxed), stride = stride_of(argument.size());
    if (used + sizeof(RunHeader) + stride > capacity_) return false;
    if (!lane.bytes) lane.bytes = std::make_unique_for_overwrite<std::byte[]>(capacity_);
    if (used > 0) {
        std::atomic_ref(lane.header_at(lane.open_run).length)
            .store(used - lane.open_run - sizeof(RunHeader), std::memory_order_relaxed);
    }
    lane.function = function;
    lane.size = argument.size();
    lane.limit = capacity_ - stride + 1;
    lane.open_run = used;
    new (&lane.bytes[used]) RunHeader{id, lane.size, kOpen};
    move_bytes(&lane.bytes[used + sizeof(RunHeader)], argument);
    lane.used.store(used + sizeof(RunHeader) + stride, std::memory_order_release);
    return true;
}

void Outbox::end_runs() {
    for (std::size_t rank = 0; rank < ranks_; ++rank) lanes_[rank].limit = 0;
}

void Outbox::clear(std::size_t rank) {
    Lane& lane = lanes_[rank];
    lane.used.store(0, std::memory_order_relaxed);
    lane.limit = lane.taken = lane.taken_run = 0;
}

Batch Outbox::take(std::size_t rank, transport::BufferPool& pool) {
    Lane& lane = lanes_[rank];
    const std::size_t used = lane.used.load(std::memory_order_acquire);
    // The rest of a run needs its header again.
    Batch batch{.buffer = pool.take(used - lane.taken + (lane.taken > 0 ? sizeof(RunHeader) : 0))};
    while (lane.taken < used) {
        RunHeader& run = lane.header_at(lane.taken_run);
        const std::size_t first = lane.taken_run + sizeof run;
        const std::size_t end = first + std::atomic_ref(run.length).load(std::memory_order_relaxed);
        const std::size_t from = std::max<std::size_t>(lane.taken, first), to = std::min(end, used);
        if (from < to) {
            append(batch, bytes_of(RunHeader{run.function, run.size, static_cast<std::uint32_t>(to - from)}));
            append(batch, {&lane.bytes[from], to - from});
        }
        lane.taken = to;
        if (end < used) lane.taken_run = end;
    }
    lane.is_old = false;
    return batch;
}

Batch batch_of_one(FunctionId function, Bytes argument) {
    const RunHeader run{function, static_cast<std::uint32_t>(argument.size()),
                        static_cast<std::uint32_t>(stride_of(argument.size()))};
    Batch batch{.buffer = transport::BufferPool().take(sizeof run + run.length)};
    append(batch, bytes_of(run));
    append(batch, argument);
    batch.size = sizeof run + run.length;
    return batch;
}

} // namespace yasmin::runtime
