// Yasmin for C++17 and later: owning types over yasmin.h, which says what each call does.
//
// A call that fails throws yasmin::Error. Making and destroying a Group, Segment, Heap or Counter is
// collective, so the members must do both in the same order. One that is destroyed by a passing exception is
// left as it is, since the other members may not be unwinding; sci_finalize then frees it.
#ifndef YASMIN_HPP
#define YASMIN_HPP

#include "yasmin/allocator.hpp"
#include "yasmin/containers.hpp"
#include "yasmin/group.hpp"
#include "yasmin/heap.hpp"
#include "yasmin/locks.hpp"
#include "yasmin/memory.hpp"

#endif
