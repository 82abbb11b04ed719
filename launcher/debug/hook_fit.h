/* Which programs get the crash hook. Where the loader cannot take a preloaded library, it complains. */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These hand their environment to a program that sees other files, and may have another C library. */
static inline bool starts_containers(const char* path) {
    static const char names[][12] = {"apptainer", "singularity", "ch-run", "docker",  "enroot",
                                     "podman",    "podman-hpc",  "sarus",  "shifter", "udocker"};
    const char* slash = strrchr(path, '/');
    for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
        if (strcmp(slash ? slash + 1 : path, names[i]) == 0) return true;
    }
    return false;
}

static inline bool has_other_word_size(const char* path) {
    unsigned char head[EI_CLASS + 1] = {0};
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0) return false;
    syscall(SYS_pread64, file, head, sizeof head, 0L);
    syscall(SYS_close, file);
    return memcmp(head, ELFMAG, SELFMAG) == 0 &&
           head[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
}

static inline bool hook_fits(const char* path) {
    return !starts_containers(path) && !has_other_word_size(path);
}
