// Reading and writing descriptors.
#include <sys/random.h>

#include "runtime/interpose/bounce_buffer.hpp"
#include "runtime/interpose/wrapping.hpp"

namespace yasmin::runtime::interpose {
namespace {

static_assert(sizeof(off_t) == 8, "the 64 forms are taken to be the plain ones");

/// preadv2 and pwritev2 take -1 for the file's own position.
off_t advance_offset(off_t offset, std::size_t done) {
    return offset < 0 ? offset : offset + static_cast<off_t>(done);
}

/// `call(part, done)` is the original call, on one private buffer.
template <class Call>
ssize_t read_parts(int fd, std::span<const iovec> parts, const Call& call) {
    const auto step = [&](void* piece, std::size_t size, std::size_t done) {
        return call(iovec{piece, size}, done);
    };
    return read_into(parts, step, [&] { return is_readable(fd); });
}

template <class Call>
ssize_t write_parts(std::span<const iovec> parts, const Call& call) {
    return write_from(parts, [&](void* piece, std::size_t size, std::size_t done) {
        return call(iovec{piece, size}, done);
    });
}

} // namespace

YASMIN_WRAP(ssize_t, read, (int fd, void* to, size_t size)) {
    const auto next = next_read.get();
    if (!is_paged(to)) return next(fd, to, size);
    return read_parts(fd, one_part(to, size),
                      [&](iovec part, size_t) { return next(fd, part.iov_base, part.iov_len); });
}

YASMIN_WRAP(ssize_t, write, (int fd, const void* from, size_t size)) {
    const auto next = next_write.get();
    if (!is_paged(from)) return next(fd, from, size);
    return write_parts(one_part(from, size),
                       [&](iovec part, size_t) { return next(fd, part.iov_base, part.iov_len); });
}

YASMIN_WRAP(ssize_t, pread, (int fd, void* to, size_t size, off_t offset)) {
    const auto next = next_pread.get();
    if (!is_paged(to)) return next(fd, to, size, offset);
    return read_parts(fd, one_part(to, size), [&](iovec part, size_t done) {
        return next(fd, part.iov_base, part.iov_len, advance_offset(offset, done));
    });
}

YASMIN_WRAP(ssize_t, pwrite, (int fd, const void* from, size_t size, off_t offset)) {
    const auto next = next_pwrite.get();
    if (!is_paged(from)) return next(fd, from, size, offset);
    return write_parts(one_part(from, size), [&](iovec part, size_t done) {
        return next(fd, part.iov_base, part.iov_len, advance_offset(offset, done));
    });
}

YASMIN_WRAP(ssize_t, readv, (int fd, const iovec* parts, int count)) {
    const auto next = next_readv.get();
    if (!any_paged(parts, count)) return next(fd, parts, count);
    return read_parts(fd, std::span(parts, count), [&](iovec part, size_t) { return next(fd, &part, 1); });
}

YASMIN_WRAP(ssize_t, writev, (int fd, const iovec* parts, int count)) {
    const auto next = next_writev.get();
    if (!any_paged(parts, count)) return next(fd, parts, count);
    return write_parts(std::span(parts, count), [&](iovec part, size_t) { return next(fd, &part, 1); });
}

YASMIN_WRAP(ssize_t, preadv, (int fd, const iovec* parts, int count, off_t offset)) {
    const auto next = next_preadv.get();
    if (!any_paged(parts, count)) return next(fd, parts, count, offset);
    return read_parts(fd, std::span(parts, count), [&](iovec part, size_t done) {
        return next(fd, &part, 1, advance_offset(offset, done));
    });
}

YASMIN_WRAP(ssize_t, pwritev, (int fd, const iovec* parts, int count, off_t offset)) {
    const auto next = next_pwritev.get();
    if (!any_paged(parts, count)) return next(fd, parts, count, offset);
    return write_parts(std::span(parts, count), [&](iovec part, size_t done) {
        return next(fd, &part, 1, advance_offset(offset, done));
    });
}

YASMIN_WRAP(ssize_t, preadv2, (int fd, const iovec* parts, int count, off_t offset, int flags)) {
    const auto next = next_preadv2.get();
    if (!any_paged(parts, count)) return next(fd, parts, count, offset, flags);
    return read_parts(fd, std::span(parts, count), [&](iovec part, size_t done) {
        return next(fd, &part, 1, advance_offset(offset, done), flags);
    });
}

YASMIN_WRAP(ssize_t, pwritev2, (int fd, const iovec* parts, int count, off_t offset, int flags)) {
    const auto next = next_pwritev2.get();
    if (!any_paged(parts, count)) return next(fd, parts, count, offset, flags);
    return write_parts(std::span(parts, count), [&](iovec part, size_t done) {
        return next(fd, &part, 1, advance_offset(offset, done), flags);
    });
}

YASMIN_WRAP(ssize_t, getrandom, (void* to, size_t size, unsigned flags)) {
    const auto next = next_getrandom.get();
    if (!is_paged(to)) return next(to, size, flags);
    return read_into(
        one_part(to, size), [&](void* piece, size_t length, size_t) { return next(piece, length, flags); },
        [] { return true; });
}

YASMIN_REPLACE(ssize_t, __read_chk, (int fd, void* to, size_t size, size_t capacity)) {
    if (size > capacity) __chk_fail();
    return wrap_read(fd, to, size);
}

YASMIN_REPLACE(ssize_t, __pread_chk, (int fd, void* to, size_t size, off_t offset, size_t capacity)) {
    if (size > capacity) __chk_fail();
    return wrap_pread(fd, to, size, offset);
}

YASMIN_ALIAS(pread64, pread);
YASMIN_ALIAS(pwrite64, pwrite);
YASMIN_ALIAS(preadv64, preadv);
YASMIN_ALIAS(pwritev64, pwritev);
YASMIN_ALIAS(preadv64v2, preadv2);
YASMIN_ALIAS(pwritev64v2, pwritev2);
YASMIN_ALIAS(__pread64_chk, __pread_chk);

} // namespace yasmin::runtime::interpose
