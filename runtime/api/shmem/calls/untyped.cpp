// The calls that have no type: the job, the heap, teams, contexts and locks.
#include "runtime/api/shmem/calls/entry.hpp"
#include "runtime/api/shmem/library.hpp"

using namespace yasmin;
using namespace yasmin::runtime;
using namespace yasmin::shmem;

namespace {

constexpr int kFailed = -1;

int own_pe(const char* call, shmem_team_t team = SHMEM_TEAM_WORLD) {
    return guarded_call({call},
                        [&](Library& library) { return team ? library.teams.at(team).group.rank() : -1; });
}

int pes_in(const char* call, shmem_team_t team = SHMEM_TEAM_WORLD) {
    return guarded_call({call},
                        [&](Library& library) { return team ? library.teams.at(team).group.size() : -1; });
}

/// -1 if the team has no such PE.
int rank_of(Library& library, shmem_team_t team, int pe) {
    if (!team || pe < 0 || pe >= library.teams.at(team).group.size()) return -1;
    return library.teams.at(team).group.job_ranks()[pe];
}

bool is_symmetric(const Library& library, const void* address) {
    return library.region_of(address, 1) || library.is_constant(address, 1);
}

void* pointer_to(const char* call, shmem_team_t team, const void* address, int pe) {
    return guarded_call({call}, [&](Library& library) -> void* {
        const int rank = rank_of(library, team, pe);
        if (rank < 0 || !address_map.is_local[rank] || !is_symmetric(library, address)) return nullptr;
        if (rank == library.runtime.services.job.rank) return const_cast<void*>(address);
        return library.locate_to_read(address, 1, rank, SHMEM_CTX_DEFAULT).address;
    });
}

void* allocate(const char* call, size_t bytes, size_t alignment = Arena::kAlignment, bool zeroed = false) {
    const auto body = [&](Library& library) {
        return bytes > 0 && std::has_single_bit(alignment) ? library.heap.allocate(bytes, alignment, zeroed)
                                                           : nullptr;
    };
    return guarded_call({call}, body, [&] {
        return alignment == Arena::kAlignment ? arguments("size", bytes)
                                              : arguments("size", bytes, "alignment", alignment);
    });
}

/// The same in all PEs, unlike the block's address.
std::uintptr_t offset_in_heap(const void* block) {
    return reinterpret_cast<std::uintptr_t>(block) - address_map.heap.start;
}

void deallocate(const char* call, void* block) {
    if (!block) return;
    const auto body = [&](Library& library) { library.heap.free(block); };
    guarded_call({call}, body, [&] { return arguments("offset", offset_in_heap(block)); });
}

void* resize(const char* call, void* block, size_t bytes) {
    if (!block) return allocate(call, bytes);
    if (bytes == 0) return deallocate(call, block), nullptr;
    const auto body = [&](Library& library) { return library.heap.resize(block, bytes); };
    return guarded_call({call}, body,
                        [&] { return arguments("offset", offset_in_heap(block), "size", bytes); });
}

int create_context(const char* call, shmem_team_t team, shmem_ctx_t* context) {
    return guarded_call({call}, [&](Library& library) {
        *context = team ? library.contexts.create(team, library.teams.at(team).group) : SHMEM_CTX_INVALID;
        return *context ? 0 : kFailed;
    });
}

/// One PE's copy of the variable stands for the lock. Different locks choose different PEs.
void* lock_word_of(const Library& library, const long* lock) {
    const Region& region = library.require_symmetric(lock, sizeof *lock);
    const auto address = reinterpret_cast<std::uintptr_t>(lock);
    if (address % sizeof *lock != 0) fail("the lock at {:#x} is not aligned", address);
    return region.copy_of(lock,
                          static_cast<unsigned>((address - region.start) / sizeof *lock) % address_map.pes);
}

bool acquire(const char* call, long* lock, Time deadline) {
    return guarded_call({call}, [&](Library& library) {
        return library.runtime.locks.lock(lock_word_of(library, lock), Access::write, deadline);
    });
}

} // namespace

ENTRY(void, shmem_init, void) { Library::start(OWN_NAME, SHMEM_THREAD_SERIALIZED); }
ENTRY(void, start_pes, int) {
    if (!Library::running) Library::start(OWN_NAME, SHMEM_THREAD_SERIALIZED);
}

ENTRY(int, shmem_init_thread, int requested, int* provided) {
    Library::start(OWN_NAME, std::clamp(requested, SHMEM_THREAD_SERIALIZED, SHMEM_THREAD_MULTIPLE));
    if (provided) *provided = Library::running->thread_level;
    return 0;
}

ENTRY(void, shmem_query_thread, int* provided) {
    *provided = guarded_call({OWN_NAME}, [](Library& library) { return library.thread_level; });
}

ENTRY(void, shmem_finalize, void) {
    if (Library::running) guarded_call({OWN_NAME}, [](Library& library) { library.finish(); });
}

ENTRY(void, shmem_global_exit, int status) { sci_abort(status); }

ENTRY(int, shmem_my_pe, void) { return own_pe(OWN_NAME); }
ENTRY(int, _my_pe, void) { return own_pe(OWN_NAME); }
ENTRY(int, shmem_n_pes, void) { return pes_in(OWN_NAME); }
ENTRY(int, _num_pes, void) { return pes_in(OWN_NAME); }
ENTRY(int, shmem_pe_accessible, int pe) { return pe >= 0 && pe < pes_in(OWN_NAME); }

ENTRY(int, shmem_addr_accessible, const void* addr, int pe) {
    return guarded_call({OWN_NAME}, [&](Library& library) {
        return rank_of(library, SHMEM_TEAM_WORLD, pe) >= 0 && is_symmetric(library, addr);
    });
}

ENTRY(void*, shmem_ptr, const void* dest, int pe) { return pointer_to(OWN_NAME, SHMEM_TEAM_WORLD, dest, pe); }
ENTRY(void*, shmem_team_ptr, shmem_team_t team, const void* dest, int pe) {
    return pointer_to(OWN_NAME, team, dest, pe);
}

ENTRY(void, shmem_info_get_version, int* major, int* minor) {
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}
ENTRY(void, shmem_info_get_name, char* name) {
    std::memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

/// It is there for a profiler to replace.
ENTRY(void, shmem_pcontrol, int, ...) {}

ENTRY(void*, shmem_malloc, size_t bytes) { return allocate(OWN_NAME, bytes); }
ENTRY(void*, shmalloc, size_t bytes) { return allocate(OWN_NAME, bytes); }
/// Either hint says that other PEs will write there, so the block gets cache lines of its own.
ENTRY(void*, shmem_malloc_with_hints, size_t bytes, long hints) {
    return allocate(OWN_NAME, bytes, hints ? 2 * kCacheLine : Arena::kAlignment);
}
ENTRY(void*, shmem_calloc, size_t nelems, size_t bytes) {
    return allocate(OWN_NAME, bytes_in(nelems, bytes), Arena::kAlignment, true);
}
ENTRY(void*, shmem_align, size_t alignment, size_t bytes) { return allocate(OWN_NAME, bytes, alignment); }
ENTRY(void*, shmemalign, size_t alignment, size_t bytes) { return allocate(OWN_NAME, bytes, alignment); }
ENTRY(void*, shmem_realloc, void* ptr, size_t bytes) { return resize(OWN_NAME, ptr, bytes); }
ENTRY(void*, shrealloc, void* ptr, size_t bytes) { return resize(OWN_NAME, ptr, bytes); }
ENTRY(void, shmem_free, void* ptr) { deallocate(OWN_NAME, ptr); }
ENTRY(void, shfree, void* ptr) { deallocate(OWN_NAME, ptr); }

ENTRY(void, shmem_barrier_all, void) {
    guarded_call({OWN_NAME},
                 [](Library& library) { library.runtime.barrier(library.runtime.groups.world()); });
}

ENTRY(int, shmem_team_my_pe, shmem_team_t team) { return own_pe(OWN_NAME, team); }
ENTRY(int, shmem_team_n_pes, shmem_team_t team) { return pes_in(OWN_NAME, team); }

ENTRY(int, shmem_team_get_config, shmem_team_t team, long config_mask, shmem_team_config_t* config) {
    return guarded_call({OWN_NAME}, [&](Library& library) {
        if (!team || (config_mask & ~SHMEM_TEAM_NUM_CONTEXTS) || (config_mask && !config)) return kFailed;
        if (config_mask) *config = library.teams.at(team).config;
        return 0;
    });
}

ENTRY(int, shmem_team_translate_pe, shmem_team_t src_team, int src_pe, shmem_team_t dest_team) {
    return guarded_call({OWN_NAME}, [&](Library& library) {
        return dest_team ? library.teams.at(dest_team).group.member_with(rank_of(library, src_team, src_pe))
                         : -1;
    });
}

ENTRY(int, shmem_team_split_strided, shmem_team_t parent_team, int start, int stride, int npes,
      const shmem_team_config_t* config, long config_mask, shmem_team_t* new_team) {
    *new_team = SHMEM_TEAM_INVALID;
    if (!parent_team) return kFailed;
    const auto split = [&](Library& library) {
        Group& parent = library.teams.at(parent_team).group;
        const std::int64_t last = start + std::int64_t{stride} * (std::int64_t{npes} - 1);
        if (npes < 1 || (stride == 0 && npes > 1) || std::min<std::int64_t>(start, last) < 0 ||
            std::max<std::int64_t>(start, last) >= parent.size()) {
            return kFailed;
        }
        std::vector<int> members(npes);
        for (int i = 0; i < npes; ++i) members[i] = start + i * stride;
        *new_team = library.teams.add(library.runtime.groups.select(parent, members), config, config_mask);
        return 0;
    };
    return guarded_call({OWN_NAME}, split,
                        [&] { return arguments("start", start, "stride", stride, "size", npes); });
}

ENTRY(int, shmem_team_split_2d, shmem_team_t parent_team, int xrange, const shmem_team_config_t* xaxis_config,
      long xaxis_mask, shmem_team_t* xaxis_team, const shmem_team_config_t* yaxis_config, long yaxis_mask,
      shmem_team_t* yaxis_team) {
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (!parent_team || xrange < 1) return kFailed;
    const auto split = [&](Library& library) {
        Group& parent = library.teams.at(parent_team).group;
        const int x = parent.rank() % xrange, y = parent.rank() / xrange;
        Groups& groups = library.runtime.groups;
        *xaxis_team = library.teams.add(groups.split(parent, y, x, xrange), xaxis_config, xaxis_mask);
        *yaxis_team = library.teams.add(groups.split(parent, x, y, xrange), yaxis_config, yaxis_mask);
        return 0;
    };
    return guarded_call({OWN_NAME}, split, [&] { return arguments("xrange", xrange); });
}

ENTRY(void, shmem_team_destroy, shmem_team_t team) {
    if (!team) return;
    guarded_call({OWN_NAME}, [&](Library& library) {
        if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
            fail("a predefined team cannot be destroyed");
        library.contexts.destroy_if([&](const Context& context) { return context.team == team; });
        library.teams.destroy(team);
    });
}

// The options only promise things that a context does not need to know.
ENTRY(int, shmem_ctx_create, long, shmem_ctx_t* ctx) {
    return create_context(OWN_NAME, SHMEM_TEAM_WORLD, ctx);
}
ENTRY(int, shmem_team_create_ctx, shmem_team_t team, long, shmem_ctx_t* ctx) {
    return create_context(OWN_NAME, team, ctx);
}

ENTRY(void, shmem_ctx_destroy, shmem_ctx_t ctx) {
    if (!ctx) return;
    guarded_call({OWN_NAME}, [&](Library& library) {
        if (ctx == SHMEM_CTX_DEFAULT) fail("the default context cannot be destroyed");
        const Context& chosen = library.contexts.at(ctx);
        library.contexts.destroy_if([&](const Context& context) { return &context == &chosen; });
    });
}

ENTRY(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t* team) {
    *team = guarded_call({OWN_NAME},
                         [&](Library& library) { return ctx ? library.contexts.at(ctx).team : nullptr; });
    return ctx ? 0 : kFailed;
}

ENTRY(void, shmem_set_lock, long* lock) { acquire(OWN_NAME, lock, kNever); }
ENTRY(int, shmem_test_lock, long* lock) { return !acquire(OWN_NAME, lock, Locks::kAtOnce); }

ENTRY(void, shmem_clear_lock, long* lock) {
    guarded_call({OWN_NAME}, [&](Library& library) {
        library.runtime.rma.complete();
        library.runtime.locks.unlock(lock_word_of(library, lock));
    });
}
