// Small data is sent eagerly, in the group's own messages. Large data is copied once, straight from where it
// lies, between two barriers.
#include "runtime/api/shmem/collectives.hpp"

#include "runtime/api/shmem/library.hpp"

namespace yasmin::shmem {
namespace {

using namespace runtime;

// The most, from all members together, that is sent eagerly.
constexpr std::size_t kMaxEagerOnHost = 8 << 10, kMaxEagerAcrossHosts = 32 << 10;
// Up to this much from one member, copying it into a message costs less than the round trips of fetching it.
constexpr std::size_t kMaxEagerFromOne = 128 << 10;
// Beyond this, the root's link would take longer to serve them all than the group's tree does.
constexpr std::size_t kMaxHostsServedByRoot = 3;
constexpr std::size_t kMinSliced = 32 << 10, kReducedAtOnce = 16 << 10;
// What an all-gather is for, so that it matches none of another call.
constexpr std::uint64_t kCollect = 1;

bool is_small(const Group& group, std::size_t bytes) {
    return bytes <= (group.spans_hosts() ? kMaxEagerAcrossHosts : kMaxEagerOnHost);
}

void check_buffers(const Library& library, const void* dest, std::size_t dest_bytes, const void* source,
                   std::size_t source_bytes) {
    if (dest_bytes > 0) library.require_symmetric(dest, dest_bytes);
    if (source_bytes > 0 && !library.is_constant(source, source_bytes))
        library.require_symmetric(source, source_bytes);
}

/// What a member has at the start of its source, and where that goes in everybody's destination.
struct Block {
    int member;
    std::size_t offset, size;
};

/// Ends with a barrier. A block from another host crosses the network once: one member here fetches it, and
/// the others on this host copy it from that one's destination. `unchanged` is a member whose destination
/// stays as it is.
void pull(Library& library, Participants participants, std::byte* dest, const void* source,
          std::span<const Block> blocks, int unchanged = -1) {
    Group& group = *participants.group;
    const std::vector<int>&ranks = group.job_ranks(), &local_members = group.local_members();
    const auto is_local = [&](const Block& block) { return address_map.is_local[ranks[block.member]]; };
    const auto for_each_remote = [&](const auto& visit) {
        std::size_t turn = 0;
        for (const Block& block : blocks) {
            if (!is_local(block)) visit(block, local_members[turn++ % local_members.size()]);
        }
    };
    for_each_remote([&](const Block& block, int fetcher) {
        if (fetcher == group.rank())
            get<Mode::nonblocking>(dest + block.offset, source, block.size, ranks[block.member],
                                   {participants.call});
    });
    for (const Block& block : blocks) {
        const bool in_place = block.member == group.rank() && dest + block.offset == source;
        if (is_local(block) && group.rank() != unchanged && !in_place)
            get<Mode::blocking>(dest + block.offset, source, block.size, ranks[block.member],
                                {participants.call});
    }
    library.runtime.barrier(group);
    if (group.host_count() == 1 || group.host_count() == ranks.size()) return;
    for_each_remote([&](const Block& block, int fetcher) {
        if (fetcher != group.rank())
            get<Mode::blocking>(dest + block.offset, dest + block.offset, block.size, ranks[fetcher],
                                {participants.call});
    });
    group.barrier();
}

/// For a group on one host: each member reduces a slice straight from the sources, and all copy the slices.
void reduce_in_slices(const Library& library, Group& group, std::byte* dest, const std::byte* source,
                      std::size_t bytes, const Reducer& reducer) {
    const std::size_t members = group.size(), slice = round_up(divide_up(bytes, members), kCacheLine);
    const auto start_of = [&](std::size_t member) { return std::min(member * slice, bytes); };
    const auto copy_at = [&](const std::byte* address, std::size_t member) {
        return library.locate_to_read(address, bytes, group.job_ranks()[member], SHMEM_CTX_DEFAULT).address;
    };
    const std::size_t own = group.rank(), end = start_of(own + 1);
    group.barrier(Signature::of(Signature::Call::reduce, {bytes, reducer.identity}));
    for (std::size_t start = start_of(own); start < end; start += kReducedAtOnce) {
        const std::size_t size = std::min(kReducedAtOnce, end - start);
        if (dest != source) std::memcpy(dest + start, source + start, size);
        for (std::size_t step = 1; step < members; ++step)
            reducer.combine(dest + start, copy_at(source, (own + step) % members) + start,
                            size / reducer.width);
    }
    group.barrier();
    for (std::size_t step = 1; step < members; ++step) {
        const std::size_t member = (own + step) % members, start = start_of(member);
        std::memcpy(dest + start, copy_at(dest, member) + start, start_of(member + 1) - start);
    }
    group.barrier();
}

} // namespace

Participants team_participants(shmem_team_t team, const char* call) {
    return guarded_call({call}, [&](Library& library) {
        return Participants{&library.teams.at(team).group, call};
    });
}

Participants active_set_participants(int start, int log_stride, int size, const long* work_array,
                                     const char* call) {
    return guarded_call({call}, [&](Library& library) {
        const bool threaded = library.thread_level == SHMEM_THREAD_MULTIPLE;
        const Region* region = threaded ? library.region_of(work_array, 1) : nullptr;
        const auto name = reinterpret_cast<std::uintptr_t>(region ? region->copy_of(work_array, 0) : nullptr);
        return Participants{&library.teams.active_set(start, log_stride, size, name), call};
    });
}

int synchronise(Participants participants) {
    guarded_call({participants.call}, [&](Library&) { participants.group->barrier(); });
    return 0;
}

int broadcast(Participants participants, void* dest, const void* source, std::size_t bytes, int root,
              bool also_to_root) {
    const auto body = [&](Library& library) {
        Group& group = *participants.group;
        if (root < 0 || root >= group.size())
            fail("the root is {}, but the PEs are 0 to {}", root, group.size() - 1);
        const bool is_root = group.rank() == root;
        check_buffers(library, dest, is_root && !also_to_root ? 0 : bytes, source, is_root ? bytes : 0);
        const bool is_eager = group.spans_hosts() ? bytes <= kMaxEagerFromOne : is_small(group, bytes);
        if (!is_eager && group.host_count() <= kMaxHostsServedByRoot) {
            group.barrier(
                Signature::of(Signature::Call::broadcast, {bytes, static_cast<std::uint64_t>(root)}));
            const Block all{root, 0, bytes};
            return pull(library, participants, static_cast<std::byte*>(dest), source, {&all, 1},
                        also_to_root ? -1 : root);
        }
        group.broadcast({static_cast<std::byte*>(is_root ? const_cast<void*>(source) : dest), bytes}, root);
        if (is_root && also_to_root && dest != source) move_bytes(dest, bytes_at(source, bytes));
    };
    guarded_call({participants.call}, body, [&] { return arguments("bytes", bytes, "PE_root", root); });
    return 0;
}

int collect(Participants participants, void* dest, const void* source, std::size_t bytes) {
    guarded_call({participants.call}, [&](Library& library) {
        Group& group = *participants.group;
        check_buffers(library, dest, 0, source, bytes);
        // A few bytes are piggybacked on the sizes, which saves a second round.
        struct Contribution {
            std::size_t size;
            std::byte inline_data[40];
        } mine{bytes};
        if (bytes <= sizeof mine.inline_data) copy_bytes(mine.inline_data, bytes_at(source, bytes));
        const std::vector<Contribution> contributions = group.gather_values(mine, kCollect);
        std::vector<Block> blocks;
        blocks.reserve(contributions.size());
        std::size_t total = 0, largest = 0;
        for (const Contribution& contribution : contributions) {
            blocks.push_back({static_cast<int>(blocks.size()), total, contribution.size});
            total += contribution.size;
            largest = std::max(largest, contribution.size);
        }
        check_buffers(library, dest, total, source, 0);
        auto* all = static_cast<std::byte*>(dest);
        if (largest <= sizeof mine.inline_data) {
            for (const Block& block : blocks)
                copy_bytes(all + block.offset, {contributions[block.member].inline_data, block.size});
        } else if (group.spans_hosts() && is_small(group, largest * contributions.size())) {
            std::vector<std::byte> own(largest), padded(largest * contributions.size());
            copy_bytes(own.data(), bytes_at(source, bytes));
            group.all_gather(own, padded.data());
            for (const Block& block : blocks)
                copy_bytes(all + block.offset, {&padded[block.member * largest], block.size});
        } else {
            pull(library, participants, all, source, blocks);
        }
    });
    return 0;
}

int fixed_collect(Participants participants, void* dest, const void* source, std::size_t bytes) {
    const auto body = [&](Library& library) {
        Group& group = *participants.group;
        const std::size_t total = bytes_in(group.size(), bytes);
        check_buffers(library, dest, total, source, bytes);
        const bool one_on_each_host = group.spans_hosts() && group.host_count() == group.job_ranks().size();
        if (is_small(group, total) || (one_on_each_host && bytes <= kMaxEagerFromOne))
            return group.all_gather(bytes_at(source, bytes), static_cast<std::byte*>(dest));
        std::vector<Block> blocks(group.size());
        for (int member = 0; member < group.size(); ++member)
            blocks[member] = {member, member * bytes, bytes};
        group.barrier(Signature::of(Signature::Call::all_gather, {bytes}));
        pull(library, participants, static_cast<std::byte*>(dest), source, blocks);
    };
    guarded_call({participants.call}, body, [&] { return arguments("bytes", bytes); });
    return 0;
}

int all_to_all(Participants participants, void* dest, const void* source, const Strides& strides) {
    const auto body = [&](Library& library) {
        Group& group = *participants.group;
        if (strides.dest < 1 || strides.source < 1) fail("a stride is less than 1");
        const std::size_t members = group.size(), block = bytes_in(strides.count, strides.width),
                          row = bytes_in(members, block);
        const auto extent = [&](std::size_t stride) {
            return row == 0 ? 0 : bytes_in(row, stride) - (stride - 1) * strides.width;
        };
        check_buffers(library, dest, extent(strides.dest), source, extent(strides.source));
        const auto place_of = [&](std::size_t member) {
            return static_cast<std::byte*>(dest) + member * block * strides.dest;
        };
        if (group.is_small_all_to_all(block)) {
            std::byte sent[Group::kMaxSmallAllToAll], received[Group::kMaxSmallAllToAll];
            copy_strided(sent, source, {1, strides.source, members * strides.count, strides.width});
            group.all_to_all(sent, received, block);
            copy_strided(dest, received, {strides.dest, 1, members * strides.count, strides.width});
            return;
        }
        group.barrier(Signature::of(Signature::Call::all_gather, {block, members}));
        for (std::size_t step = 1; step <= members; ++step) {
            const std::size_t member = (group.rank() + step) % members;
            get_strided(place_of(member),
                        static_cast<const std::byte*>(source) + group.rank() * block * strides.source,
                        strides, Mode::nonblocking, group.job_ranks()[member], {participants.call});
        }
        library.runtime.barrier(group);
    };
    guarded_call({participants.call}, body, [&] { return arguments("nelems", strides.count); });
    return 0;
}

int reduce(Participants participants, void* dest, const void* source, std::size_t count, sci_op_t op,
           Reducer (*reducer_for)(sci_op_t)) {
    const auto body = [&](Library& library) {
        const Reducer reducer = reducer_for(op);
        const std::size_t bytes = bytes_in(count, reducer.width);
        check_buffers(library, dest, bytes, source, bytes);
        Group& group = *participants.group;
        if (group.spans_hosts() || bytes < kMinSliced) return group.all_reduce(source, dest, count, reducer);
        reduce_in_slices(library, group, static_cast<std::byte*>(dest), static_cast<const std::byte*>(source),
                         bytes, reducer);
    };
    guarded_call({participants.call}, body, [&] { return arguments("nreduce", count); });
    return 0;
}

} // namespace yasmin::shmem
