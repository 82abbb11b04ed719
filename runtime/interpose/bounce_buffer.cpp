#include "runtime/interpose/bounce_buffer.hpp"

#include <poll.h>

#include <climits>

namespace yasmin::runtime::interpose {
namespace {

// Fresh memory costs more than copying into it does, so a few buffers are kept.
std::atomic<std::byte*> spare[4];

/// Walks through the buffers of a transfer.
class Cursor {
public:
    explicit Cursor(std::span<const iovec> parts) : parts_(parts) {}

    /// Calls `copy(start, size, offset)` for each stretch of the next `size` bytes.
    template <class Copy>
    void advance(std::size_t size, const Copy& copy) {
        for (std::size_t done = 0; done < size;) {
            const iovec part = parts_.front();
            const std::size_t length = std::min(part.iov_len - within_, size - done);
            if (length > 0) copy(static_cast<std::byte*>(part.iov_base) + within_, length, done);
            done += length;
            if ((within_ += length) < part.iov_len) return;
            parts_ = parts_.subspan(1);
            within_ = 0;
        }
    }

private:
    std::span<const iovec> parts_;
    std::size_t within_ = 0;
};

ssize_t in_pieces(std::span<const iovec> parts, Step step, FunctionRef<bool()> go_on) {
    ssize_t total = 0;
    for (const iovec& part : parts) {
        if (__builtin_add_overflow(total, part.iov_len, &total)) return errno = EINVAL, -1;
    }
    BounceBuffer bounce;
    std::byte* const piece = bounce.allocate(std::min<std::size_t>(total, BounceBuffer::kMaxSize));
    if (!piece) return -1;
    for (ssize_t done = 0;;) {
        const ssize_t size = std::min<ssize_t>(total - done, BounceBuffer::kMaxSize);
        const ssize_t moved = step(piece, size, done);
        if (moved < 0) return done > 0 ? done : moved;
        done += moved;
        if (moved != size || done == total || !go_on()) return done;
    }
}

} // namespace

bool any_paged(const iovec* parts, std::size_t count) {
    if (!segment_index.any_paged() || !parts || count > IOV_MAX) return false;
    return is_paged(parts) ||
           std::any_of(parts, parts + count, [](const iovec& part) { return is_paged(part.iov_base); });
}

std::byte* BounceBuffer::allocate(std::size_t size) {
    if (size <= sizeof small_) return small_;
    for (std::atomic<std::byte*>& kept : spare) {
        if ((large_ = kept.exchange(nullptr))) return large_;
    }
    void* const fresh = mmap(nullptr, kMaxSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return large_ = fresh == MAP_FAILED ? nullptr : static_cast<std::byte*>(fresh);
}

void BounceBuffer::recycle() {
    for (std::atomic<std::byte*>& kept : spare) {
        if (std::byte* empty = nullptr; kept.compare_exchange_strong(empty, large_)) return;
    }
    munmap(large_, kMaxSize);
}

ssize_t read_into(std::span<const iovec> parts, Step step, FunctionRef<bool()> more_is_coming) {
    Cursor cursor(parts);
    const auto step_and_copy = [&](void* piece, std::size_t size, std::size_t done) {
        const ssize_t moved = step(piece, size, done); // more than `size` for a datagram that was cut
        cursor.advance(std::clamp<ssize_t>(moved, 0, size),
                       [&](std::byte* to, std::size_t length, std::size_t offset) {
                           std::memcpy(to, static_cast<std::byte*>(piece) + offset, length);
                       });
        return moved;
    };
    return in_pieces(parts, step_and_copy, more_is_coming);
}

ssize_t write_from(std::span<const iovec> parts, Step step) {
    Cursor cursor(parts);
    const auto copy_and_step = [&](void* piece, std::size_t size, std::size_t done) {
        cursor.advance(size, [&](const std::byte* from, std::size_t length, std::size_t offset) {
            std::memcpy(static_cast<std::byte*>(piece) + offset, from, length);
        });
        return step(piece, size, done);
    };
    return in_pieces(parts, copy_and_step, [] { return true; });
}

bool is_readable(int fd) {
    pollfd input{.fd = fd, .events = POLLIN};
    return poll(&input, 1, 0) > 0;
}

} // namespace yasmin::runtime::interpose
