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
    return next_open.get()(bounced_text(path), flags, mode);
}

YASMIN_WRAP(int, openat, (int folder, Text path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next_openat.get()(folder, bounced_text(path), flags, mode);
}

YASMIN_FORWARD(int, __open_2, (Text path, int flags), bounced_text(path), flags)
YASMIN_FORWARD(int, __openat_2, (int folder, Text path, int flags), folder, bounced_text(path), flags)
YASMIN_FORWARD(int, creat, (Text path, mode_t mode), bounced_text(path), mode)
YASMIN_FORWARD(FILE*, fopen, (Text path, Text mode), bounced_text(path), mode)
YASMIN_FORWARD(FILE*, freopen, (Text path, Text mode, FILE* stream), bounced_text(path), mode, stream)
YASMIN_FORWARD(DIR*, opendir, (Text path), bounced_text(path))

YASMIN_FORWARD(int, stat, (Text path, Status* status), bounced_text(path), Bounced(status))
YASMIN_FORWARD(int, lstat, (Text path, Status* status), bounced_text(path), Bounced(status))
YASMIN_FORWARD(int, fstat, (int fd, Status* status), fd, Bounced(status))
YASMIN_FORWARD(int, fstatat, (int folder, Text path, Status* status, int flags), folder, bounced_text(path),
               Bounced(status), flags)
YASMIN_FORWARD(int, access, (Text path, int how), bounced_text(path), how)

YASMIN_FORWARD(int, chdir, (Text path), bounced_text(path))
YASMIN_FORWARD(int, chmod, (Text path, mode_t mode), bounced_text(path), mode)
YASMIN_FORWARD(int, link, (Text from, Text to), bounced_text(from), bounced_text(to))
YASMIN_FORWARD(int, mkdir, (Text path, mode_t mode), bounced_text(path), mode)
YASMIN_FORWARD(int, remove, (Text path), bounced_text(path))
YASMIN_FORWARD(int, rename, (Text from, Text to), bounced_text(from), bounced_text(to))
YASMIN_FORWARD(int, rmdir, (Text path), bounced_text(path))
YASMIN_FORWARD(int, symlink, (Text from, Text to), bounced_text(from), bounced_text(to))
YASMIN_FORWARD(int, truncate, (Text path, off_t size), bounced_text(path), size)
YASMIN_FORWARD(int, unlink, (Text path), bounced_text(path))

YASMIN_FORWARD(int, system, (Text command), bounced_text(command))
YASMIN_FORWARD(FILE*, popen, (Text command, Text mode), bounced_text(command), mode)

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
