/* OpenSHMEM's profiling interface: every call again, with a "p" before its name. */
#ifndef YASMIN_PSHMEM_H
#define YASMIN_PSHMEM_H

#include "shmem.h"

#define YSH_CALL(result, name, ...) result p##name(__VA_ARGS__)
#include "shmem/calls.h"
#undef YSH_CALL

#endif
