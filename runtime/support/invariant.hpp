#pragma once

#include "base/error.hpp"

/// Throws unless the condition holds, in a build with tests. It must be cheap and change nothing.
#ifdef YASMIN_CHECK_INVARIANTS
#define YASMIN_INVARIANT(condition) \
    ((condition) ? void() : ::yasmin::fail("{}:{}: broken invariant: {}", __FILE__, __LINE__, #condition))
#else
#define YASMIN_INVARIANT(condition) void(sizeof(condition))
#endif
