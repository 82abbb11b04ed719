// Turns a symmetric address and a PE into an address on this host. All that the fast path reads is here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/include/shmem.h"

namespace yasmin::runtime {
class Queue;
}

namespace yasmin::shmem {

/// What the program called, for messages, and on which context.
struct Call {
    const char* name;
    shmem_ctx_t context = SHMEM_CTX_DEFAULT;
};

/// Symmetric memory that this PE sees at `start`. Every PE's copy also lies in one explicit segment.
struct Region {
    std::uintptr_t start = 0;
    std::size_t size = 0;
    std::byte* copies = nullptr; // that of PE 0
    std::size_t stride = 0;      // from one PE's to the next

    bool holds(const void* address, std::size_t bytes) const {
        const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - start;
        return offset < size && bytes <= size - offset;
    }
    std::byte* copy_of(const void* address, unsigned rank) const {
        return copies + rank * stride + (reinterpret_cast<std::uintptr_t>(address) - start);
    }
};

/// What a shmem_ctx_t points to.
struct Context {
    const int* ranks = nullptr; // in the job, by PE of the team
    unsigned pes = 0;
    runtime::Queue* queue = nullptr; // null in a job of one host
    shmem_team_t team = SHMEM_TEAM_WORLD;
};

struct AddressMap {
    unsigned pes = 0; // 0 unless the library is running
    bool crowded = false;
    const bool* is_local = nullptr; // by rank: whether it is on this host
    Region heap, variables;

    /// Null if the PE is on another host, or if anything is out of the ordinary.
    [[gnu::always_inline]] std::byte* local(const void* address, std::size_t bytes, unsigned pe,
                                            shmem_ctx_t handle) const {
        if (pe >= pes) [[unlikely]]
            return nullptr;
        if (handle != SHMEM_CTX_DEFAULT) {
            const auto* context = reinterpret_cast<const Context*>(handle);
            if (!context || pe >= context->pes) return nullptr;
            pe = context->ranks[pe];
        }
        if (!is_local[pe]) return nullptr;
        if (heap.holds(address, bytes)) return heap.copy_of(address, pe);
        return variables.holds(address, bytes) ? variables.copy_of(address, pe) : nullptr;
    }
};

[[gnu::visibility("hidden")]] extern constinit AddressMap address_map;

/// A size that overflows becomes one that nothing holds.
inline std::size_t bytes_in(std::size_t count, std::size_t width) {
    std::size_t bytes = 0;
    return __builtin_mul_overflow(count, width, &bytes) ? SIZE_MAX : bytes;
}

} // namespace yasmin::shmem
