// Yasmin for C++17 and later: owning types over yasmin.h, which says what each call does.
//
// A call that fails throws yasmin::Error, also for misuse, whatever sci_set_errors says. Making a Group,
// Segment, Heap, Counter or Map is collective, so the members must make them in the same order. No destructor
// waits for another rank.
#ifndef YASMIN_HPP
#define YASMIN_HPP

#include "yasmin/allocator.hpp"
#include "yasmin/containers.hpp"
#include "yasmin/group.hpp"
#include "yasmin/heap.hpp"
#include "yasmin/locks.hpp"
#include "yasmin/map.hpp"
#include "yasmin/memory.hpp"
#include "yasmin/post.hpp"
#include "yasmin/session.hpp"

#endif
