#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace yasmin::runtime::transport {

/// Uninitialised bytes.
struct Buffer {
    std::unique_ptr<std::byte[]> bytes;
    std::size_t capacity = 0;
};

/// Keeps a bounded number of used buffers, since fresh memory costs a page fault per page.
class BufferPool {
public:
    /// A buffer of at least `size` bytes.
    Buffer take(std::size_t size);
    void give_back(Buffer buffer);
    /// Makes `buffer` hold at least `size` bytes, keeping the first `used`.
    void grow(Buffer& buffer, std::size_t used, std::size_t size);

private:
    std::vector<Buffer> spare_[32]; // by the logarithm of their capacity
    std::size_t spare_bytes_ = 0;
};

} // namespace yasmin::runtime::transport
