/* Lookups in an environment, for C code that may run after vfork. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

static inline bool starts_with(const char* text, const char* start) {
    while (*start && *text == *start) ++text, ++start;
    return !*start;
}

static inline size_t count_variables(char* const environment[]) {
    size_t size = 0;
    while (environment && environment[size]) ++size;
    return size;
}

/* -1 if no variable starts so. */
static inline long find_variable(char* const environment[], const char* start) {
    for (long at = 0; environment && environment[at]; ++at) {
        if (starts_with(environment[at], start)) return at;
    }
    return -1;
}

/* The one whose name is `prefix` and then the name of `variable`, or null. */
static inline const char* find_by_name(char* const environment[], const char* prefix, const char* variable) {
    for (; environment && *environment; ++environment) {
        const char *text = *environment, *name = prefix;
        while (*name && *text == *name) ++text, ++name;
        if (*name) continue;
        for (name = variable; *name && *text == *name; ++text, ++name) {
            if (*name == '=') return *environment;
        }
    }
    return NULL;
}
