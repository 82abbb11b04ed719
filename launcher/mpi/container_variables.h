/* What MPI libraries need when each rank starts a container of its own. The agent applies this to a rank's
 * command line, and the preloaded library to what a wrapper runs, so it allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

bool is_container_starter(const char* word);

/* Writes the variables to add to the starter's `environment`, each as NAME=VALUE and a null, and returns
 * their size. `words` begin with the starter. If `text` is null, it only measures. */
size_t write_container_variables(char* const words[], char* const environment[], char* text);

#ifdef __cplusplus
}
#endif
