#pragma once

#include <optional>

#include "runtime/posts/batch.hpp"
#include "runtime/support/futex.hpp"

namespace yasmin::runtime {

/// A bounded queue in shared memory, of the pieces of batches that a host's ranks send to one of them.
/// All zeroes is ready to use.
class PostRing {
public:
    struct Entry {
        msg::Posts label;
        Node sender = 0;
        std::uint32_t size = 0;
    };

    bool has_room(std::size_t size) const {
        const std::uint64_t read = read_;
        return written_ - read + sizeof(Entry) + size <= kCapacity;
    }
    /// For any process. False if there is no room.
    bool push(const msg::Posts& label, Node sender, Bytes piece);

    // For one reader at a time.
    std::optional<Entry> front() const;
    /// Removes the front entry, and copies its piece out.
    void pop(const Entry& entry, std::byte* piece);

private:
    static constexpr std::size_t kCapacity = 512 << 10;

    void write(std::uint64_t position, Bytes bytes);
    void read(std::uint64_t position, std::span<std::byte> bytes) const;

    alignas(2 * kCacheLine) Latch writers_;
    std::atomic<std::uint64_t> written_;
    alignas(2 * kCacheLine) std::atomic<std::uint64_t> read_;
    alignas(2 * kCacheLine) std::byte bytes_[kCapacity];
};

} // namespace yasmin::runtime
