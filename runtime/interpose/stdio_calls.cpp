// The stdio calls that may hand the caller's memory straight to the kernel, by a way that no wrapper of read
// or write sees. The others copy through the stream's own buffer, and need nothing.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "base/fd.hpp"
#include "runtime/interpose/bounce_buffer.hpp"
#include "runtime/interpose/wrapping.hpp"

extern "C" int __vsnprintf_chk(char* to, size_t size, int checks, size_t capacity, const char* format,
                               va_list arguments) noexcept;

namespace yasmin::runtime::interpose {
namespace {

using Text = const char*;

class StreamLock {
public:
    explicit StreamLock(FILE* stream) : stream_(stream) { flockfile(stream_); }
    StreamLock(const StreamLock&) = delete;
    ~StreamLock() { funlockfile(stream_); }

private:
    FILE* stream_;
};

size_t whole_items(ssize_t bytes, size_t size) { return bytes > 0 ? bytes / size : 0; }

/// Only a string is ever written from where it lies: the format's own text, or that of a %s.
bool may_print_paged(Text format) {
    if (!segment_index.any_paged() || !format) return false;
    bool in_conversion = false;
    for (Text next = format; *next; ++next) {
        if (in_conversion && *next == 's') return true;
        in_conversion = *next == '%' ? !in_conversion : in_conversion && *next <= '9'; // flags and widths
    }
    return is_paged(format);
}

/// Formats in private memory, and hands that to `emit`. `checks` is the flag of the _chk forms.
int print_privately(int checks, Text format, va_list arguments, FunctionRef<bool(std::string_view)> emit) {
    char line[1024];
    va_list first;
    va_copy(first, arguments);
    const int programs_errno = errno; // for %m
    const int size = __vsnprintf_chk(line, sizeof line, checks, sizeof line, format, first);
    va_end(first);
    if (size < 0) return size;
    if (size < std::ssize(line)) return emit({line, static_cast<size_t>(size)}) ? size : -1;

    const std::unique_ptr<char, decltype(&std::free)> text(static_cast<char*>(std::malloc(size + 1UL)),
                                                           std::free);
    if (!text) return -1;
    errno = programs_errno;
    const int again =
        std::min(size, __vsnprintf_chk(text.get(), size + 1UL, checks, size + 1UL, format, arguments));
    return again >= 0 && emit({text.get(), static_cast<size_t>(again)}) ? again : -1;
}

} // namespace

YASMIN_WRAP(size_t, fread_unlocked, (void* to, size_t size, size_t count, FILE* stream)) {
    const auto next = next_fread_unlocked.get();
    if (!is_paged(to)) return next(to, size, count, stream);
    const auto step = [&](void* piece, size_t length, size_t) -> ssize_t {
        return next(piece, 1, length, stream);
    };
    return whole_items(read_into(one_part(to, size * count), step, [] { return true; }), size);
}

YASMIN_WRAP(size_t, fwrite_unlocked, (const void* from, size_t size, size_t count, FILE* stream)) {
    const auto next = next_fwrite_unlocked.get();
    if (!is_paged(from)) return next(from, size, count, stream);
    const auto step = [&](void* piece, size_t length, size_t) -> ssize_t {
        return next(piece, 1, length, stream);
    };
    return whole_items(write_from(one_part(from, size * count), step), size);
}

YASMIN_WRAP(int, fputs_unlocked, (Text text, FILE* stream)) {
    if (!is_paged(text)) return next_fputs_unlocked.get()(text, stream);
    const size_t size = std::strlen(text);
    return wrap_fwrite_unlocked(text, 1, size, stream) == size ? 1 : EOF;
}

YASMIN_WRAP(size_t, fread, (void* to, size_t size, size_t count, FILE* stream)) {
    if (!is_paged(to)) return next_fread.get()(to, size, count, stream);
    const StreamLock lock(stream);
    return wrap_fread_unlocked(to, size, count, stream);
}

YASMIN_WRAP(size_t, fwrite, (const void* from, size_t size, size_t count, FILE* stream)) {
    if (!is_paged(from)) return next_fwrite.get()(from, size, count, stream);
    const StreamLock lock(stream);
    return wrap_fwrite_unlocked(from, size, count, stream);
}

YASMIN_WRAP(int, fputs, (Text text, FILE* stream)) {
    if (!is_paged(text)) return next_fputs.get()(text, stream);
    const StreamLock lock(stream);
    return wrap_fputs_unlocked(text, stream);
}

YASMIN_WRAP(int, puts, (Text text)) {
    if (!is_paged(text)) return next_puts.get()(text);
    const StreamLock lock(stdout);
    if (wrap_fputs_unlocked(text, stdout) == EOF || putc_unlocked('\n', stdout) == EOF) return EOF;
    return static_cast<int>(std::min<size_t>(std::strlen(text) + 1, INT32_MAX));
}

/// A stream takes a buffer of its own in place of one that is paged.
YASMIN_WRAP(int, setvbuf, (FILE * stream, char* buffer, int mode, size_t size)) {
    return next_setvbuf.get()(stream, is_paged(buffer) ? nullptr : buffer, mode, size);
}

YASMIN_REPLACE(size_t, __fread_chk, (void* to, size_t capacity, size_t size, size_t count, FILE* stream)) {
    if (size > 0 && count > capacity / size) __chk_fail();
    return wrap_fread(to, size, count, stream);
}

YASMIN_REPLACE(size_t, __fread_unlocked_chk,
               (void* to, size_t capacity, size_t size, size_t count, FILE* stream)) {
    if (size > 0 && count > capacity / size) __chk_fail();
    return wrap_fread_unlocked(to, size, count, stream);
}

// With a flag of 0, a _chk form is the plain one.

YASMIN_WRAP(int, __vfprintf_chk, (FILE * stream, int checks, Text format, va_list arguments)) {
    if (!may_print_paged(format)) return next___vfprintf_chk.get()(stream, checks, format, arguments);
    return print_privately(checks, format, arguments, [&](std::string_view text) {
        return next_fwrite.get()(text.data(), 1, text.size(), stream) == text.size();
    });
}

YASMIN_WRAP(int, __vdprintf_chk, (int fd, int checks, Text format, va_list arguments)) {
    if (!may_print_paged(format)) return next___vdprintf_chk.get()(fd, checks, format, arguments);
    return print_privately(checks, format, arguments,
                           [&](std::string_view text) { return write_all(fd, text); });
}

/// Defines a function and its v form. The parameters end with `format`, and `call` passes `arguments` on.
#define PRINT(name, v_name, call, ...)                                             \
    YASMIN_REPLACE(int, v_name, (__VA_ARGS__, va_list arguments)) { return call; } \
    PRINT_ONLY(name, call, __VA_ARGS__)
#define PRINT_ONLY(name, call, ...)                 \
    YASMIN_REPLACE(int, name, (__VA_ARGS__, ...)) { \
        va_list arguments;                          \
        va_start(arguments, format);                \
        const int result = call;                    \
        va_end(arguments);                          \
        return result;                              \
    }

PRINT(printf, vprintf, wrap___vfprintf_chk(stdout, 0, format, arguments), Text format)
PRINT(fprintf, vfprintf, wrap___vfprintf_chk(stream, 0, format, arguments), FILE* stream, Text format)
PRINT(dprintf, vdprintf, wrap___vdprintf_chk(fd, 0, format, arguments), int fd, Text format)
PRINT(__printf_chk, __vprintf_chk, wrap___vfprintf_chk(stdout, checks, format, arguments), int checks,
      Text format)
PRINT_ONLY(__fprintf_chk, wrap___vfprintf_chk(stream, checks, format, arguments), FILE* stream, int checks,
           Text format)
PRINT_ONLY(__dprintf_chk, wrap___vdprintf_chk(fd, checks, format, arguments), int fd, int checks, Text format)

} // namespace yasmin::runtime::interpose
