/* The part of the preloaded library that keeps an MPI program in its job behind a wrapper. */
#pragma once

#include <stdbool.h>

typedef int Exec(const char* program, char* const arguments[], char* const environment[]);

/* Calls `exec`, with the environment mended if this process has closed the rank's socket or cleared its
 * variables. `searches` says that `exec` looks in PATH. It may run after vfork, so it changes nothing but its
 * own stack. */
int exec_in_job(Exec* exec, bool searches, const char* program, char* const arguments[],
                char* const environment[]);
