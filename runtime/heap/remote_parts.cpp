#include "runtime/heap/remote_parts.hpp"

#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLargestBatch = 32 << 10; // bytes

} // namespace

void refuse_block(const void* block) {
    die(fmt::format("{} is not a block of the heap, or is freed already", block));
}

/// What has been freed in that part goes along.
RemoteParts::Offsets RemoteParts::ask(std::size_t member, const HeapOperation& operation,
                                      std::uint64_t offset) {
    const Layout::Part& part = segment_.layout().parts[member];
    const auto entry = freed_.extract(member);
    const auto freed = entry ? std::span(entry.mapped()) : std::span<std::uint64_t>();
    std::vector<std::byte> payload(sizeof operation + freed.size_bytes());
    copy_bytes(payload.data(), bytes_of(operation));
    copy_bytes(payload.data() + sizeof operation, std::as_bytes(freed));

    // What a block's last owner wrote to it must not arrive after what the next one writes.
    const bool is_lazy = segment_.plan().is_lazy();
    Offsets results(operation.times);
    Messaging::Request request(*services_.messaging, std::as_writable_bytes(std::span(results)));
    request.send(part.host, msg::UseHeap{{segment_.id(), part.start + offset}}, payload,
                 is_lazy ? Delivery::synchronising : Delivery::direct);
    services_.waiter.until([&] { return request.replies() == (is_lazy ? 2 : 1); });
    if (request.result() != 0) refuse_block(segment_.base() + part.start + request.result() - 1);
    return results;
}

std::uint64_t RemoteParts::allocate_small(std::size_t member, std::size_t size_class) {
    Batch& batch = batches_[{member, size_class}];
    if (batch.blocks.empty()) {
        const std::size_t size = Arena::size_of_class(size_class);
        const auto most = std::min<std::uint32_t>(kLargestBatch / size, HeapOperation::kMostTimes);
        const std::uint32_t times = std::clamp<std::size_t>(batch.fetched, 1, most);
        batch.blocks = ask(member, {HeapOperation::Op::allocate, times, size, Arena::kAlignment}, 0);
        batch.fetched += batch.blocks.size();
        std::erase(batch.blocks, kHeapFull);
        std::reverse(batch.blocks.begin(), batch.blocks.end());
        if (batch.blocks.empty()) return kHeapFull;
    }
    const std::uint64_t offset = batch.blocks.back();
    batch.blocks.pop_back();
    return offset;
}

std::uint64_t RemoteParts::run(const HeapOperation& operation, std::size_t member, std::uint64_t offset) {
    const std::scoped_lock guard(mutex_);
    if (operation.op == HeapOperation::Op::allocate && operation.size <= Arena::kLargestSmall &&
        operation.alignment == Arena::kAlignment) {
        return allocate_small(member, Arena::class_of(operation.size));
    }
    // Only a small block can start inside a chunk.
    if (operation.op == HeapOperation::Op::free && offset % Arena::kChunk != 0 &&
        freed_[member].size() < HeapOperation::kMostTimes) {
        freed_[member].push_back(offset);
        return 1;
    }
    return ask(member, operation, offset).front();
}

void RemoteParts::return_blocks() {
    const std::scoped_lock guard(mutex_);
    for (const auto& [key, batch] : std::exchange(batches_, {})) {
        for (const std::uint64_t offset : batch.blocks) freed_[key.first].push_back(offset);
    }
    while (!freed_.empty()) ask(freed_.begin()->first, {.times = 0}, 0);
}

} // namespace yasmin::runtime
