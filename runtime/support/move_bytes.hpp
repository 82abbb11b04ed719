#pragma once

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Like memmove, for memory that others may be watching. A word is stored once and in one piece, which the
/// C library does not promise. An empty source may be null.
inline void move_bytes(void* to, Bytes from) {
    if (from.size() == 8) {
        std::memmove(to, from.data(), 8);
    } else if (from.size() == 4) {
        std::memmove(to, from.data(), 4);
    } else if (from.size() == 2) {
        std::memmove(to, from.data(), 2);
    } else if (!from.empty()) {
        std::memmove(to, from.data(), from.size());
    }
}

} // namespace yasmin::runtime
