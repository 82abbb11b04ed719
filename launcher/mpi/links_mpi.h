#pragma once

#include <stdbool.h>

/* Whether the ELF file names a library such as libmpi.so, libmpich.so or libpmi2.so among those that it
 * needs. */
bool links_mpi(const char* path);
