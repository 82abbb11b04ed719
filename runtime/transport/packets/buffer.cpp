#include "runtime/transport/packets/buffer.hpp"

#include <bit>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime::transport {
namespace {

constexpr std::size_t kSmallest = 256;
constexpr std::size_t kMaxSpare = 8 << 20;

} // namespace

Buffer BufferPool::take(std::size_t size) {
    const std::size_t capacity = std::bit_ceil(std::max(size, kSmallest));
    std::vector<Buffer>& spare = spare_[std::countr_zero(capacity)];
    if (spare.empty()) return {std::make_unique_for_overwrite<std::byte[]>(capacity), capacity};
    Buffer buffer = std::move(spare.back());
    spare.pop_back();
    spare_bytes_ -= capacity;
    return buffer;
}

void BufferPool::give_back(Buffer buffer) {
    if (!buffer.bytes || spare_bytes_ + buffer.capacity > kMaxSpare) return;
    spare_bytes_ += buffer.capacity;
    spare_[std::countr_zero(buffer.capacity)].push_back(std::move(buffer));
}

void BufferPool::grow(Buffer& buffer, std::size_t used, std::size_t size) {
    Buffer larger = take(size);
    copy_bytes(larger.bytes.get(), {buffer.bytes.get(), used});
    give_back(std::exchange(buffer, std::move(larger)));
}

} // namespace yasmin::runtime::transport
