// Calls that take a path or a command, and those that fill in a file's status.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdarg>
#include <cstdio>

#include "runtime/interpose/bounce_buffer.hpp"
#include "runtime/interpose/wrapping.hpp"

namespace yasmin::runtime::interpose {
namespace {

using Text = const char*;
using Status = struct stat;

bool takes_mode(int flags) { return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; }

} // namespace

YASMIN_WRAP(int, open, (Text path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next_open.get()(lent_text(path), flags, mode);
}

YASMIN_WRAP(int, openat, (int folder, Text path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next_openat.get()(folder, lent_text(path), flags, mode);
}

YASMIN_PASS(int, __open_2, (Text path, int flags), lent_text(path), flags)
YASMIN_PASS(int, __openat_2, (int folder, Text path, int flags), folder, lent_text(path), flags)
YASMIN_PASS(int, creat, (Text path, mode_t mode), lent_text(path), mode)
YASMIN_PASS(FILE*, fopen, (Text path, Text mode), lent_text(path), mode)
YASMIN_PASS(FILE*, freopen, (Text path, Text mode, FILE* stream), lent_text(path), mode, stream)
YASMIN_PASS(DIR*, opendir, (Text path), lent_text(path))

YASMIN_PASS(int, stat, (Text path, Status* status), lent_text(path), Lent(status))
YASMIN_PASS(int, lstat, (Text path, Status* status), lent_text(path), Lent(status))
YASMIN_PASS(int, fstat, (int fd, Status* status), fd, Lent(status))
YASMIN_PASS(int, fstatat, (int folder, Text path, Status* status, int flags), folder, lent_text(path),
            Lent(status), flags)
YASMIN_PASS(int, access, (Text path, int how), lent_text(path), how)

YASMIN_PASS(int, chdir, (Text path), lent_text(path))
YASMIN_PASS(int, chmod, (Text path, mode_t mode), lent_text(path), mode)
YASMIN_PASS(int, link, (Text from, Text to), lent_text(from), lent_text(to))
YASMIN_PASS(int, mkdir, (Text path, mode_t mode), lent_text(path), mode)
YASMIN_PASS(int, remove, (Text path), lent_text(path))
YASMIN_PASS(int, rename, (Text from, Text to), lent_text(from), lent_text(to))
YASMIN_PASS(int, rmdir, (Text path), lent_text(path))
YASMIN_PASS(int, symlink, (Text from, Text to), lent_text(from), lent_text(to))
YASMIN_PASS(int, truncate, (Text path, off_t size), lent_text(path), size)
YASMIN_PASS(int, unlink, (Text path), lent_text(path))

YASMIN_PASS(int, system, (Text command), lent_text(command))
YASMIN_PASS(FILE*, popen, (Text command, Text mode), lent_text(command), mode)

YASMIN_ALIAS(open64, open);
YASMIN_ALIAS(openat64, openat);
YASMIN_ALIAS(__open64_2, __open_2);
YASMIN_ALIAS(__openat64_2, __openat_2);
YASMIN_ALIAS(creat64, creat);
YASMIN_ALIAS(fopen64, fopen);
YASMIN_ALIAS(freopen64, freopen);
YASMIN_ALIAS(stat64, stat);
YASMIN_ALIAS(lstat64, lstat);
YASMIN_ALIAS(fstat64, fstat);
YASMIN_ALIAS(fstatat64, fstatat);
YASMIN_ALIAS(truncate64, truncate);

} // namespace yasmin::runtime::interpose
