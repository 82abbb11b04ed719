#include "runtime/heap/remote_parts.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLargestBatch = 32 << 10; // bytes

} // namespace

RemoteParts::Offsets RemoteParts::take_freed(std::size_t arena) {
    const auto entry = freed_.extract(arena);
    return entry ? std::move(entry.mapped()) : Offsets();
}

/// Returns the arena's status.
std::uint64_t RemoteParts::ask(std::size_t arena, const HeapOperation& operation, std::uint64_t offset,
                               std::span<std::uint64_t> results, const Offsets& freed) {
    const SegmentPlan& plan = segment_.plan();
    std::vector<std::byte> payload(sizeof operation + std::span(freed).size_bytes());
    copy_bytes(payload.data(), bytes_of(operation));
    copy_bytes(payload.data() + sizeof operation, std::as_bytes(std::span(freed)));

    // What a block's last owner wrote to it must not arrive after what the next one writes.
    const bool is_lazy = plan.is_lazy();
    Messaging::Request request(*services_.messaging, std::as_writable_bytes(results));
    request.send(plan.host_of_arena(arena), msg::UseHeap{{plan.id, plan.start_of_arena(arena) + offset}},
                 payload, is_lazy ? Delivery::synchronising : Delivery::direct);
    services_.waiter.until([&] { return request.replies() == (is_lazy ? 2 : 1); });
    return request.result();
}

RemoteParts::Outcome RemoteParts::allocate_small(std::size_t arena, std::size_t size_class) {
    Batch& batch = batches_[{arena, size_class}];
    Outcome outcome{kHeapFull};
    if (batch.blocks.empty()) {
        const std::size_t size = kSlotSizes[size_class].bytes;
        const auto most = std::min<std::uint32_t>(kLargestBatch / size, HeapOperation::kMostTimes);
        const std::uint32_t times = std::clamp<std::size_t>(batch.fetched, 1, most);
        batch.blocks.resize(times);
        outcome.status = ask(arena, {HeapOperation::Op::allocate, times, size, Arena::kAlignment}, 0,
                             batch.blocks, take_freed(arena));
        batch.fetched += batch.blocks.size();
        std::erase(batch.blocks, kHeapFull);
        std::reverse(batch.blocks.begin(), batch.blocks.end());
        if (batch.blocks.empty()) return outcome;
    }
    outcome.result = batch.blocks.back();
    batch.blocks.pop_back();
    return outcome;
}

RemoteParts::Outcome RemoteParts::run(const HeapOperation& operation, std::size_t arena,
                                      std::uint64_t offset) {
    const std::scoped_lock guard(mutex_);
    if (operation.op == HeapOperation::Op::allocate && operation.size <= Arena::kLargestSmall &&
        operation.alignment == Arena::kAlignment) {
        return allocate_small(arena, class_of(operation.size));
    }
    // Only a small block can start inside a chunk.
    if (operation.op == HeapOperation::Op::free && offset % Arena::kChunk != 0) {
        if (Offsets& freed = freed_[arena]; freed.size() < HeapOperation::kMostTimes) {
            freed.push_back(offset);
            return {};
        }
    }
    Outcome outcome;
    outcome.status = ask(arena, operation, offset, {&outcome.result, 1}, take_freed(arena));
    return outcome;
}

std::map<std::size_t, std::uint64_t> RemoteParts::return_blocks(bool unused) {
    const std::scoped_lock guard(mutex_);
    if (unused) {
        for (const auto& [key, batch] : std::exchange(batches_, {})) {
            for (const std::uint64_t offset : batch.blocks) freed_[key.first].push_back(offset);
        }
    }
    std::map<std::size_t, std::uint64_t> statuses;
    for (const auto& [arena, freed] : std::exchange(freed_, {}))
        statuses[arena] = ask(arena, {.times = 0}, 0, {}, freed);
    return statuses;
}

void RemoteParts::release(const HeapOperation& operation, std::size_t arena, std::uint64_t offset) {
    ask(arena, operation, offset, {}, {});
}

} // namespace yasmin::runtime
