#include <numeric>

#include "runtime/api/sci/boundary.hpp"
#include "runtime/profile/probes.hpp"

using namespace yasmin::runtime;

namespace {

using Request = Segments::Request;

int create(const char* call, sci_group_p handle, void** base, sci_distr_seg_p* segment,
           FunctionRef<Request(Group&)> make_request, FunctionRef<Arguments()> describe) {
    const auto body = [&](Runtime& runtime) {
        Group& group = group_of(handle);
        require_together(group, base && segment, "{} is NULL; pass the address of a variable that takes it",
                         base ? "segment" : "base");
        OwnedSegment& created = runtime.segments.create(group, make_request(group));
        *base = created.base();
        *segment = open_handle<sci_distr_seg_p>(created);
    };
    return guarded(call, body, describe);
}

int create_with_parts(const char* call, sci_group_p handle, void** base, const size_t* sizes, int kind,
                      sci_distr_seg_p* segment) {
    std::span<const std::size_t> parts;
    const auto make_request = [&](Group& group) {
        require_together(group, sizes, "the sizes are missing; give one for each of the group's {} members",
                         group.size());
        parts = std::span(sizes, group.size());
        return Request{kind, {parts.begin(), parts.end()}};
    };
    return create(call, handle, base, segment, make_request,
                  [&] { return arguments("sizes", parts, "kind", name_of_kind(kind)); });
}

[[gnu::always_inline]] inline void get_part(const OwnedSegment& segment, int rank, void** start,
                                            size_t* size) {
    if (start) *start = segment.base() + std::min(segment.layout().parts[rank].start, segment.size());
    if (size) *size = segment.layout().part_size(rank);
}

/// Programs ask for the home to learn whether an address is in the segment, so this is no misuse.
[[gnu::cold, gnu::noinline]] int no_home() {
    return keep({SCI_ERR_ARGUMENT, "sci_get_home: the address is outside the segment"});
}

/// A product that overflows is too large for any segment.
std::size_t times(std::size_t count, std::size_t size) {
    std::size_t product = 0;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

/// One run of elements for each member. They are as even as can be, if each but the last has a multiple of
/// `unit` elements.
int create_in_runs(const char* call, sci_group_p group, void** base, size_t count, size_t size, size_t unit,
                   int kind, sci_distr_seg_p* segment) {
    const auto make_request = [&](const Group& over) {
        Request request{kind};
        const std::size_t units = count / unit, members = over.size();
        for (std::size_t member = 0; member < members; ++member) {
            const std::size_t whole = (units / members + (member < units % members)) * unit;
            request.sizes.push_back(times(whole + (member + 1 == members ? count % unit : 0), size));
        }
        return request;
    };
    return create(call, group, base, segment, make_request,
                  [&] { return arguments("count", count, "size", size, "kind", name_of_kind(kind)); });
}

/// Inlined, so that the return address is the public call's.
template <class Word>
[[gnu::always_inline]] inline Word apply(const char* call, const volatile void* word, Atomic::Op op,
                                         Word operand = 0, Word expected = 0) {
    const yasmin::profile::CallerScope caller(__builtin_return_address(0));
    Word before = 0;
    check_or_die(call, [&](Runtime& runtime) {
        before = runtime.rma.apply({op, sizeof(Word), operand, expected}, const_cast<void*>(word));
    });
    return before;
}

} // namespace

std::string yasmin::runtime::name_of_kind(int kind) {
    constexpr const char* kNames[] = {"SCI_COHERENT", "SCI_RELEASE", "SCI_EXPLICIT"};
    return kind < SCI_COHERENT || kind > SCI_EXPLICIT ? std::to_string(kind) : kNames[kind];
}

int sci_create_distr_seg(sci_group_p group, void** base, const size_t* sizes, sci_distr_seg_p* segment) {
    return create_with_parts(__func__, group, base, sizes, SCI_COHERENT, segment);
}

int sci_create_distr_seg_as(sci_group_p group, void** base, const size_t* sizes, int kind,
                            sci_distr_seg_p* segment) {
    return create_with_parts(__func__, group, base, sizes, kind, segment);
}

int sci_create_block_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                         sci_distr_seg_p* segment) {
    return create_in_runs(__func__, group, base, count, size, 1, kind, segment);
}

int sci_create_aligned_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                           sci_distr_seg_p* segment) {
    const std::size_t fill_pages = page_size() / std::gcd(size, page_size());
    return create_in_runs(__func__, group, base, count, size, fill_pages, kind, segment);
}

int sci_create_cyclic_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                          sci_distr_seg_p* segment) {
    const auto make_request = [&](const Group& over) {
        return Request{kind, std::vector(over.size(), size), times(count, size)};
    };
    return create(__func__, group, base, segment, make_request,
                  [&] { return arguments("count", count, "size", size, "kind", name_of_kind(kind)); });
}

int sci_destroy_distr_seg(sci_distr_seg_p segment) {
    const auto destroy = [&](Runtime& runtime) {
        runtime.rma.complete();
        runtime.segments.destroy(object_of(segment));
        close_handle(segment);
    };
    return guarded(__func__, destroy, [&] { return name_segment("segment", segment); });
}

int sci_retire_distr_seg(sci_distr_seg_p segment) {
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.retire(object_of(segment));
        close_handle(segment);
    });
}

int sci_get_home(sci_distr_seg_p handle, const void* address) {
    if (!is_open(handle)) return refuse_handle(__func__, handle);
    const OwnedSegment& segment = object_of(handle);
    const std::uint64_t offset = segment.offset_of(address);
    return offset < segment.size() ? static_cast<int>(segment.layout().extent_at(offset).member) : no_home();
}

int sci_get_part(sci_distr_seg_p handle, int rank, void** start, size_t* size) {
    return guarded(__func__, [&](Runtime&) {
        const OwnedSegment& segment = object_of(handle);
        require_member(*segment.group, rank);
        get_part(segment, rank, start, size);
    });
}

int sci_get_own_part(sci_distr_seg_p handle, void** start, size_t* size) {
    if (!is_open(handle)) return refuse_handle(__func__, handle);
    const OwnedSegment& segment = object_of(handle);
    get_part(segment, segment.group->rank(), start, size);
    return SCI_OK;
}

void* sci_memcpy(void* to, const void* from, size_t size) {
    const yasmin::profile::CallerScope caller(__builtin_return_address(0));
    check_or_die(__func__, [&](Runtime& runtime) {
        runtime.rma.copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), size, true);
    });
    return to;
}

int sci_memcpy_nb(void* to, const void* from, size_t size) {
    const yasmin::profile::CallerScope caller(__builtin_return_address(0));
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.rma.copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), size, false);
    });
}

int sci_flush() {
    return guarded(__func__, [](Runtime& runtime) { runtime.flush(); });
}

int sci_prefetch(const void* address, size_t size, int for_writing) {
    return guarded(__func__,
                   [&](Runtime& runtime) { runtime.rma.prefetch(address, size, for_writing != 0); });
}

#define DEFINE_ATOMIC(bits, name, op)                                                   \
    uint##bits##_t sci_atomic_##name##bits(volatile void* word, uint##bits##_t value) { \
        return apply(__func__, word, Atomic::Op::op, value);                            \
    }
#define DEFINE_ATOMICS(bits)                                                          \
    uint##bits##_t sci_atomic_load##bits(const volatile void* word) {                 \
        return apply<uint##bits##_t>(__func__, word, Atomic::Op::load);               \
    }                                                                                 \
    uint##bits##_t sci_atomic_cas##bits(volatile void* word, uint##bits##_t expected, \
                                        uint##bits##_t value) {                       \
        return apply(__func__, word, Atomic::Op::compare_swap, value, expected);      \
    }                                                                                 \
    DEFINE_ATOMIC(bits, swap, swap)                                                   \
    DEFINE_ATOMIC(bits, add, add)                                                     \
    DEFINE_ATOMIC(bits, and, bit_and)                                                 \
    DEFINE_ATOMIC(bits, or, bit_or)                                                   \
    DEFINE_ATOMIC(bits, xor, bit_xor)
DEFINE_ATOMICS(32)
DEFINE_ATOMICS(64)
