/* What the macros of parmacs.m4 expand to. Programs use those, and not these names.
 *
 * It comes first in every file, so it includes nothing. Any failure ends the job with a message. */
#ifndef YASMIN_PARMACS_H
#define YASMIN_PARMACS_H

/* Variables can be shared only on pages that hold nothing of the loader's or a library's. */
#ifdef __x86_64__
#define SCI_START_PAGE(section) ".pushsection " section "\n.p2align 12\n.popsection\n"
#else
#define SCI_START_PAGE(section) ".pushsection " section "\n.p2align 16\n.popsection\n"
#endif
__asm__(SCI_START_PAGE(".data") SCI_START_PAGE(".bss"));
#undef SCI_START_PAGE

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef __SIZE_TYPE__ sci_parmacs_size_t;
/* The macros take locks and the like by name, and those may be volatile. */
typedef const volatile void* sci_parmacs_ref_t;

/* A lock or a condition variable is one of these, and any other object four. */
typedef struct {
    __UINT64_TYPE__ opaque;
} sci_parmacs_word_t;
typedef struct {
    sci_parmacs_word_t opaque[4];
} sci_parmacs_object_t;

/* Before main. Returns only in rank 0. */
void sci_parmacs_start(char** argv, void* first_variable);

/* `count` workers run `work`, the caller among them. */
void sci_parmacs_create(void (*work)(void), long count);
/* One more worker runs it, and the caller goes on. */
void sci_parmacs_create_one(void (*work)(void));
void sci_parmacs_wait_for_end(void);
/* The calling worker's number; 0 for the master. */
long sci_parmacs_self(void);

/* Zeroed. `worker` says whose rank is its home; if negative, the caller's is. */
void* sci_parmacs_allocate(sci_parmacs_size_t size, long worker);
/* These replace the C library's, and take its blocks too. */
void* sci_parmacs_memalign(sci_parmacs_size_t alignment, sci_parmacs_size_t size);
void* sci_parmacs_calloc(sci_parmacs_size_t count, sci_parmacs_size_t size);
void* sci_parmacs_realloc(void* block, sci_parmacs_size_t size);
void sci_parmacs_free(void* block);
int sci_parmacs_posix_memalign(void** block, sci_parmacs_size_t alignment, sci_parmacs_size_t size);
char* sci_parmacs_strndup(const char* text, sci_parmacs_size_t most);
long sci_parmacs_getdelim(char** line, sci_parmacs_size_t* room, int delimiter, void* file);

void sci_parmacs_init(sci_parmacs_ref_t object, sci_parmacs_size_t size);
void sci_parmacs_lock(sci_parmacs_ref_t lock);
void sci_parmacs_unlock(sci_parmacs_ref_t lock);
void sci_parmacs_wait(sci_parmacs_ref_t condition, sci_parmacs_ref_t lock);
void sci_parmacs_signal(sci_parmacs_ref_t condition, int all);
void sci_parmacs_barrier(sci_parmacs_ref_t barrier, long count);
void sci_parmacs_set_pause(sci_parmacs_ref_t pause);
void sci_parmacs_wait_pause(sci_parmacs_ref_t pause);
void sci_parmacs_clear_pause(sci_parmacs_ref_t pause);
/* The next of 0 to `last`. After that, waits until `count` workers have asked, gives them -1 and starts
 * again. */
long sci_parmacs_next_subscript(sci_parmacs_ref_t subscripts, long last, long count);
void sci_parmacs_fence(void);

/* Microseconds since 1970. */
unsigned long sci_parmacs_clock(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
