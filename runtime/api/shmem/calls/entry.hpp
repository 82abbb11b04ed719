// How a call enters the library: under its profiling name, with the plain name as a weak alias.
#pragma once

#include "runtime/api/shmem/address_map.hpp"
#include "runtime/include/pshmem.h"

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Heads the definition of a call.
#define ENTRY(result, name, ...)                                                 \
    extern "C" result name(__VA_ARGS__) __attribute__((weak, alias("p" #name))); \
    extern "C" result p##name(__VA_ARGS__)

/// Within such a definition, the name that the program knows.
#define OWN_NAME (&__func__[1])

#define UNWRAP(...) __VA_ARGS__

/// Defines shmem_NAME and shmem_ctx_NAME as an expression, which finds its Call in `call`.
#define CTX_ENTRY(result, name, parameters, ...)                          \
    ENTRY(result, shmem_##name, UNWRAP parameters) {                      \
        const yasmin::shmem::Call call{OWN_NAME};                         \
        return __VA_ARGS__;                                               \
    }                                                                     \
    ENTRY(result, shmem_ctx_##name, shmem_ctx_t ctx, UNWRAP parameters) { \
        const yasmin::shmem::Call call{OWN_NAME, ctx};                    \
        return __VA_ARGS__;                                               \
    }

// NOLINTEND(bugprone-macro-parentheses)
