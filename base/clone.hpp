#pragma once

/// The C library's clone, by a name that sanitizers do not wrap: they would take it for a fork.
extern "C" int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...) noexcept;
