// Private copies of arguments that lie in paged memory, where the kernel would find pages absent.
// Everything here is safe in a signal handler, and keeps errno.
#pragma once

#include <sys/uio.h>

#include "runtime/memory/segment_index.hpp"

namespace yasmin::runtime::interpose {

inline bool is_paged(const volatile void* address) {
    if (!segment_index.any_paged()) return false;
    const Segment* const segment = segment_index.find(address);
    return segment && segment->is_paged();
}

/// Whether the array or any of its buffers is paged. False for arguments that the kernel will refuse.
bool any_paged(const iovec* parts, std::size_t count);

/// Private memory. From 512 bytes on it is aligned for direct I/O.
class BounceBuffer {
public:
    /// Longer transfers go in pieces of this size.
    static constexpr std::size_t kMaxSize = 4 << 20;

    BounceBuffer() = default;
    BounceBuffer(const BounceBuffer&) = delete;
    ~BounceBuffer() {
        if (large_) recycle();
    }

    /// Call once, for at most kMaxSize bytes. Null if memory has run out.
    std::byte* allocate(std::size_t size);

private:
    void recycle();

    alignas(std::max_align_t) std::byte small_[511];
    std::byte* large_ = nullptr;
};

/// Converts to a pointer that the kernel can use: the given one, or one to a copy. Unless Object is const,
/// the copy is written back at the end. If there is no memory for a copy, the call fails as it would
/// unwrapped.
template <class Object>
class Bounced {
public:
    Bounced(Object* object, std::size_t size) : object_(object), usable_(object), size_(size) {
        if (is_paged(object)) copy();
    }
    explicit Bounced(Object* object) : Bounced(object, sizeof *object) {}
    ~Bounced() {
        if constexpr (!std::is_const_v<Object>) {
            if (usable_ != object_) std::memcpy(object_, usable_, size_);
        }
    }

    operator Object*() const { return usable_; }

private:
    void copy() {
        if (void* buffer = size_ <= BounceBuffer::kMaxSize ? bounce_.allocate(size_) : nullptr)
            usable_ = static_cast<Object*>(std::memcpy(buffer, object_, size_));
    }

    Object *object_, *usable_;
    std::size_t size_;
    BounceBuffer bounce_;
};

inline Bounced<const char> bounced_text(const char* text) {
    return {text, is_paged(text) ? std::strlen(text) + 1 : 0};
}

/// One call of the kernel on private memory, after `done` bytes of the transfer. Returns what read would.
using Step = FunctionRef<ssize_t(void* piece, std::size_t size, std::size_t done)>;

/// These make one step unless the transfer is longer than a BounceBuffer, and stop at the first short one.
/// `more_is_coming` tells whether the original call would have gone on after a whole piece.
ssize_t read_into(std::span<const iovec> parts, Step step, FunctionRef<bool()> more_is_coming);
ssize_t write_from(std::span<const iovec> parts, Step step);

/// For the calls that take one buffer.
inline std::array<iovec, 1> one_part(const void* start, std::size_t size) {
    return {{{const_cast<void*>(start), size}}};
}

bool is_readable(int fd);

} // namespace yasmin::runtime::interpose
