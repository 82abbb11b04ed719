/* The part of the preloaded library that keeps an MPI program in its job behind a wrapper. */
#pragma once

#define PRELOAD "LD_PRELOAD="

/* Where this library's path begins in a variable that starts with PRELOAD, or null. */
const char* hook_in(const char* preload);

typedef int Exec(const char* program, char* const arguments[], char* const environment[]);

/* Calls `exec`, with the environment mended if this process has closed the rank's socket, has cleared its
 * variables, or starts a container. It may run after vfork, so it changes nothing but its own stack. */
int exec_in_job(Exec* exec, const char* program, char* const arguments[], char* const environment[]);
