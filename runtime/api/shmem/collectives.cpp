// Small data travels with the group's own messages. Large data is copied once, straight from where it lies,
// between two barriers.
#include "runtime/api/shmem/collectives.hpp"

#include "runtime/api/shmem/library.hpp"

namespace yasmin::shmem {
namespace {

using namespace runtime;

// The most, from all members together, that travels with the group's messages.
constexpr std::size_t kMostCarriedOnHost = 8 << 10, kMostCarriedAcrossHosts = 32 << 10;
constexpr std::size_t kMostExchangedOnHost = 2 << 10; // in an all-to-all, most of it is for others
// Up to this much from one member, copying it into a message costs less than the round trips of fetching it.
constexpr std::size_t kMostSentByOne = 128 << 10;
// Beyond this, the root's link would take longer to serve them all than the group's tree does.
constexpr std::size_t kMostHostsServedByRoot = 3;
constexpr std::size_t kLeastSliced = 32 << 10, kReducedAtOnce = 16 << 10;

bool is_small(const Group& group, std::size_t bytes) {
    return bytes <= (group.spans_hosts() ? kMostCarriedAcrossHosts : kMostCarriedOnHost);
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
/// its neighbours copy it from that one's destination. `keeper` is a member whose destination stays as it is.
void pull(Library& library, Party party, std::byte* dest, const void* source, std::span<const Block> blocks,
          int keeper = -1) {
    Group& group = *party.group;
    const std::vector<int>&ranks = group.job_ranks(), &neighbours = group.local_members();
    const auto is_near = [&](const Block& block) { return address_map.is_near[ranks[block.member]]; };
    const auto for_each_far = [&](const auto& visit) {
        std::size_t turn = 0;
        for (const Block& block : blocks) {
            if (!is_near(block)) visit(block, neighbours[turn++ % neighbours.size()]);
        }
    };
    for_each_far([&](const Block& block, int fetcher) {
        if (fetcher == group.rank())
            get<Mode::nonblocking>(dest + block.offset, source, block.size, ranks[block.member],
                                   {party.call});
    });
    for (const Block& block : blocks) {
        const bool in_place = block.member == group.rank() && dest + block.offset == source;
        if (is_near(block) && group.rank() != keeper && !in_place)
            get<Mode::blocking>(dest + block.offset, source, block.size, ranks[block.member], {party.call});
    }
    library.runtime.barrier(group);
    if (group.host_count() == 1 || group.host_count() == ranks.size()) return;
    for_each_far([&](const Block& block, int fetcher) {
        if (fetcher != group.rank())
            get<Mode::blocking>(dest + block.offset, dest + block.offset, block.size, ranks[fetcher],
                                {party.call});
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

Party team_party(shmem_team_t team, const char* call) {
    return within({call}, [&](Library& library) { return Party{&library.teams.at(team).group, call}; });
}

Party active_set_party(int start, int log_stride, int size, const long* work_array, const char* call) {
    return within({call}, [&](Library& library) {
        const bool threaded = library.thread_level == SHMEM_THREAD_MULTIPLE;
        const Region* region = threaded ? library.region_of(work_array, 1) : nullptr;
        const auto name = reinterpret_cast<std::uintptr_t>(region ? region->copy_of(work_array, 0) : nullptr);
        return Party{&library.teams.active_set(start, log_stride, size, name), call};
    });
}

int synchronise(Party party) {
    within({party.call}, [&](Library&) { party.group->barrier(); });
    return 0;
}

int broadcast(Party party, void* dest, const void* source, std::size_t bytes, int root, bool also_to_root) {
    within({party.call}, [&](Library& library) {
        Group& group = *party.group;
        if (root < 0 || root >= group.size())
            fail("the root is {}, but the PEs are 0 to {}", root, group.size() - 1);
        const bool is_root = group.rank() == root;
        check_buffers(library, dest, is_root && !also_to_root ? 0 : bytes, source, is_root ? bytes : 0);
        const bool is_sent = group.spans_hosts() ? bytes <= kMostSentByOne : is_small(group, bytes);
        if (!is_sent && group.host_count() <= kMostHostsServedByRoot) {
            group.barrier(
                Signature::of(Signature::Call::broadcast, {bytes, static_cast<std::uint64_t>(root)}));
            const Block all{root, 0, bytes};
            return pull(library, party, static_cast<std::byte*>(dest), source, {&all, 1},
                        also_to_root ? -1 : root);
        }
        group.broadcast({static_cast<std::byte*>(is_root ? const_cast<void*>(source) : dest), bytes}, root);
        if (is_root && also_to_root && dest != source) move_bytes(dest, bytes_at(source, bytes));
    });
    return 0;
}

int collect(Party party, void* dest, const void* source, std::size_t bytes) {
    within({party.call}, [&](Library& library) {
        Group& group = *party.group;
        check_buffers(library, dest, 0, source, bytes);
        // A few bytes come along with the sizes, which saves a second round.
        struct Offer {
            std::size_t size;
            std::byte few[40];
        } mine{bytes};
        if (bytes <= sizeof mine.few) copy_bytes(mine.few, bytes_at(source, bytes));
        const std::vector<Offer> offers = group.gather_values(mine);
        std::vector<Block> blocks;
        blocks.reserve(offers.size());
        std::size_t total = 0, largest = 0;
        for (const Offer& offer : offers) {
            blocks.push_back({static_cast<int>(blocks.size()), total, offer.size});
            total += offer.size;
            largest = std::max(largest, offer.size);
        }
        check_buffers(library, dest, total, source, 0);
        auto* all = static_cast<std::byte*>(dest);
        if (largest <= sizeof mine.few) {
            for (const Block& block : blocks)
                copy_bytes(all + block.offset, {offers[block.member].few, block.size});
        } else if (group.spans_hosts() && is_small(group, largest * offers.size())) {
            std::vector<std::byte> own(largest), padded(largest * offers.size());
            copy_bytes(own.data(), bytes_at(source, bytes));
            group.all_gather(own, padded.data());
            for (const Block& block : blocks)
                copy_bytes(all + block.offset, {&padded[block.member * largest], block.size});
        } else {
            pull(library, party, all, source, blocks);
        }
    });
    return 0;
}

int collect_alike(Party party, void* dest, const void* source, std::size_t bytes) {
    within({party.call}, [&](Library& library) {
        Group& group = *party.group;
        const std::size_t total = bytes_in(group.size(), bytes);
        check_buffers(library, dest, total, source, bytes);
        const bool one_on_each_host = group.spans_hosts() && group.host_count() == group.job_ranks().size();
        if (is_small(group, total) || (one_on_each_host && bytes <= kMostSentByOne))
            return group.all_gather(bytes_at(source, bytes), static_cast<std::byte*>(dest));
        std::vector<Block> blocks(group.size());
        for (int member = 0; member < group.size(); ++member)
            blocks[member] = {member, member * bytes, bytes};
        group.barrier(Signature::of(Signature::Call::all_gather, {bytes}));
        pull(library, party, static_cast<std::byte*>(dest), source, blocks);
    });
    return 0;
}

int all_to_all(Party party, void* dest, const void* source, const Strides& strides) {
    within({party.call}, [&](Library& library) {
        Group& group = *party.group;
        if (strides.dest < 1 || strides.source < 1) fail("a stride is less than 1");
        const std::size_t members = group.size(), block = bytes_in(strides.count, strides.width),
                          row = bytes_in(members, block);
        const auto reach = [&](std::size_t stride) {
            return row == 0 ? 0 : bytes_in(row, stride) - (stride - 1) * strides.width;
        };
        check_buffers(library, dest, reach(strides.dest), source, reach(strides.source));
        const auto place_of = [&](std::size_t member) {
            return static_cast<std::byte*>(dest) + member * block * strides.dest;
        };
        if (members * row <= (group.spans_hosts() ? kMostCarriedAcrossHosts : kMostExchangedOnHost)) {
            std::byte own[kMostCarriedAcrossHosts], all[kMostCarriedAcrossHosts];
            copy_strided(own, source, {1, strides.source, members * strides.count, strides.width});
            group.all_gather({own, row}, all);
            for (std::size_t member = 0; member < members; ++member) {
                copy_strided(place_of(member), all + member * row + group.rank() * block,
                             {strides.dest, 1, strides.count, strides.width});
            }
            return;
        }
        group.barrier(Signature::of(Signature::Call::all_gather, {block, members}));
        for (std::size_t step = 1; step <= members; ++step) {
            const std::size_t member = (group.rank() + step) % members;
            get_strided(place_of(member),
                        static_cast<const std::byte*>(source) + group.rank() * block * strides.source,
                        strides, Mode::nonblocking, group.job_ranks()[member], {party.call});
        }
        library.runtime.barrier(group);
    });
    return 0;
}

int reduce(Party party, void* dest, const void* source, std::size_t count, sci_op_t op,
           Reducer (*reducer_for)(sci_op_t)) {
    within({party.call}, [&](Library& library) {
        const Reducer reducer = reducer_for(op);
        const std::size_t bytes = bytes_in(count, reducer.width);
        check_buffers(library, dest, bytes, source, bytes);
        Group& group = *party.group;
        if (group.spans_hosts() || bytes < kLeastSliced)
            return group.all_reduce(source, dest, count, reducer);
        reduce_in_slices(library, group, static_cast<std::byte*>(dest), static_cast<const std::byte*>(source),
                         bytes, reducer);
    });
    return 0;
}

} // namespace yasmin::shmem
