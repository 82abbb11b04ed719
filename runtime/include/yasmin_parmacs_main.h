/* What MAIN_ENV adds to a PARMACS program: the call that starts its job, and an allocator whose blocks all
 * workers can reach. The latter's names are hidden, so libraries keep the C library's. */
#ifndef YASMIN_PARMACS_MAIN_H
#define YASMIN_PARMACS_MAIN_H

#include <stdlib.h>
#include <yasmin_parmacs.h>

extern char sci_parmacs_first_variable[] __asm__("__data_start");

__attribute__((constructor(101))) static void sci_parmacs_before_main(int argc, char** argv) {
    (void)argc;
    sci_parmacs_start(argv, sci_parmacs_first_variable);
}

#define SCI_STAND_IN(type, name, parameters)                                                   \
    __attribute__((weak, visibility("hidden"))) type sci_own_##name parameters __asm__(#name); \
    type sci_own_##name parameters

SCI_STAND_IN(void*, malloc, (size_t bytes)) { return sci_parmacs_memalign(1, bytes); }
SCI_STAND_IN(void*, valloc, (size_t bytes)) { return sci_parmacs_memalign(65536, bytes); }
SCI_STAND_IN(void*, memalign, (size_t unit, size_t bytes)) { return sci_parmacs_memalign(unit, bytes); }
SCI_STAND_IN(void*, aligned_alloc, (size_t unit, size_t bytes)) { return sci_parmacs_memalign(unit, bytes); }
SCI_STAND_IN(void*, calloc, (size_t items, size_t bytes)) { return sci_parmacs_calloc(items, bytes); }
SCI_STAND_IN(void*, realloc, (void* block, size_t bytes)) { return sci_parmacs_realloc(block, bytes); }
SCI_STAND_IN(void, free, (void* block)) { sci_parmacs_free(block); }
SCI_STAND_IN(int, posix_memalign, (void** block, size_t unit, size_t bytes)) {
    return sci_parmacs_posix_memalign(block, unit, bytes);
}

/* Where the C library does not declare these, a program may have its own of the same names. */
#ifdef __USE_XOPEN2K8
SCI_STAND_IN(char*, strndup, (const char* text, size_t most)) { return sci_parmacs_strndup(text, most); }
SCI_STAND_IN(long, getline, (char** line, size_t* room, void* file)) {
    return sci_parmacs_getdelim(line, room, '\n', file);
}
SCI_STAND_IN(long, getdelim, (char** line, size_t* room, int end, void* file)) {
    return sci_parmacs_getdelim(line, room, end, file);
}
SCI_STAND_IN(long, __getdelim, (char** line, size_t* room, int end, void* file)) {
    return sci_parmacs_getdelim(line, room, end, file);
}
#endif
#if defined __USE_XOPEN2K8 || defined __USE_XOPEN_EXTENDED
SCI_STAND_IN(char*, strdup, (const char* text)) { return sci_parmacs_strndup(text, (size_t)-1); }
#endif

#undef SCI_STAND_IN
#endif
