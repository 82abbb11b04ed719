#include "links_mpi.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool read_at(long file, size_t offset, void* to, size_t size) {
    return syscall(SYS_pread64, file, to, size, offset) == (long)size;
}

/* The first segment of that type; if `address` is not 0, the one that holds it. */
static bool find_segment(long file, ElfW(Word) type, ElfW(Addr) address, ElfW(Phdr) * segment) {
    ElfW(Ehdr) head;
    if (!read_at(file, 0, &head, sizeof head) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 ||
        head.e_phentsize != sizeof *segment)
        return false;
    for (size_t i = 0;
         i < head.e_phnum && read_at(file, head.e_phoff + i * sizeof *segment, segment, sizeof *segment);
         ++i) {
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

/* Finds the next entry with that tag, from `*offset` on. */
static bool next_entry(long file, size_t* offset, long tag, ElfW(Dyn) * entry) {
    while (read_at(file, *offset, entry, sizeof *entry) && entry->d_tag != DT_NULL) {
        *offset += sizeof *entry;
        if (entry->d_tag == tag) return true;
    }
    return false;
}

static bool needs_mpi(long file) {
    ElfW(Phdr) dynamic, strings;
    ElfW(Dyn) entry;
    if (!find_segment(file, PT_DYNAMIC, 0, &dynamic)) return false;
    size_t offset = dynamic.p_offset;
    if (!next_entry(file, &offset, DT_STRTAB, &entry) ||
        !find_segment(file, PT_LOAD, entry.d_un.d_ptr, &strings))
        return false;
    const size_t names = strings.p_offset + entry.d_un.d_ptr - strings.p_vaddr;
    for (offset = dynamic.p_offset; next_entry(file, &offset, DT_NEEDED, &entry);) {
        char name[sizeof "libmpi" - 1];
        if (read_at(file, names + entry.d_un.d_val, name, sizeof name) &&
            (memcmp(name, "libmpi", sizeof name) == 0 || memcmp(name, "libpmi", sizeof name) == 0))
            return true;
    }
    return false;
}

bool links_mpi(const char* path) {
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0) return false;
    const bool found = needs_mpi(file);
    syscall(SYS_close, file);
    return found;
}
