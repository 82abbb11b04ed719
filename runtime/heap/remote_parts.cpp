#include "runtime/heap/remote_parts.hpp"

#include "runtime/support/api_error.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kLargestOrder = 32 << 10; // bytes

} // namespace

void refuse_block(const void* block) {
    die(fmt::format("{} is not a block of the heap, or is freed already", block));
}

/// What has been freed in that part goes along.
RemoteParts::Offsets RemoteParts::ask(std::size_t member, const HeapRequest& request, std::uint64_t offset,
                                      std::size_t times) {
    const Layout::Part& part = segment_.layout().parts[member];
    const auto entry = freed_.extract(member);
    const auto freed = entry ? std::span(entry.mapped()) : std::span<std::uint64_t>();
    std::vector<std::byte> payload(sizeof request + freed.size_bytes());
    copy_bytes(payload.data(), bytes_of(request));
    copy_bytes(payload.data() + sizeof request, std::as_bytes(freed));

    // What a block's last owner wrote to it must not arrive after what the next one writes.
    const bool relayed = segment_.plan().kind == SCI_RELEASE;
    Offsets results(times);
    Messaging::Request pending_request(*services_.messaging, std::as_writable_bytes(std::span(results)));
    pending_request.ask(part.host,
                        {.kind = kHeapRequest,
                         .count = static_cast<std::uint16_t>(times),
                         .place = {segment_.id(), part.start + offset}},
                        payload, relayed ? Messaging::Route::relayed : Messaging::Route::direct);
    services_.waiter.until([&] { return pending_request.answers() == (relayed ? 2 : 1); });
    if (pending_request.result() != 0)
        refuse_block(segment_.base() + part.start + pending_request.result() - 1);
    return results;
}

std::uint64_t RemoteParts::allocate_small(std::size_t member, std::size_t size_class) {
    Stock& stock = stocks_[{member, size_class}];
    if (stock.blocks.empty()) {
        const std::size_t size = Arena::size_of_class(size_class);
        const std::size_t most = std::min(kLargestOrder / size, HeapRequest::kMostAtOnce);
        stock.blocks = ask(member, {HeapRequest::Op::allocate, size}, 0,
                           std::clamp<std::size_t>(stock.fetched, 1, most));
        stock.fetched += stock.blocks.size();
        std::erase(stock.blocks, HeapRequest::kFull);
        std::reverse(stock.blocks.begin(), stock.blocks.end());
        if (stock.blocks.empty()) return HeapRequest::kFull;
    }
    const std::uint64_t offset = stock.blocks.back();
    stock.blocks.pop_back();
    return offset;
}

std::uint64_t RemoteParts::run(const HeapRequest& request, std::size_t member, std::uint64_t offset) {
    const std::scoped_lock guard(mutex_);
    if (request.op == HeapRequest::Op::allocate && request.size <= Arena::kLargestSmall &&
        request.alignment == Arena::kAlignment) {
        return allocate_small(member, Arena::class_of(request.size));
    }
    // Only a small block can start inside a chunk.
    if (request.op == HeapRequest::Op::free && offset % Arena::kChunk != 0 &&
        freed_[member].size() < HeapRequest::kMostAtOnce) {
        freed_[member].push_back(offset);
        return 1;
    }
    return ask(member, request, offset, 1).front();
}

void RemoteParts::settle() {
    const std::scoped_lock guard(mutex_);
    for (const auto& [key, stock] : std::exchange(stocks_, {})) {
        for (const std::uint64_t offset : stock.blocks) freed_[key.first].push_back(offset);
    }
    while (!freed_.empty()) ask(freed_.begin()->first, {}, 0, 0);
}

} // namespace yasmin::runtime
