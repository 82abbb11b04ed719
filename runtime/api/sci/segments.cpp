#include "runtime/api/sci/boundary.hpp"
#include "runtime/profile/probes.hpp"

using namespace yasmin::runtime;

namespace {

using Request = Segments::Request;

int create(sci_group_p handle, void** base, sci_distr_seg_p* segment,
           FunctionRef<Request(std::size_t members)> describe) {
    return guarded([&](Runtime& runtime) {
        Group& group = group_of(handle);
        require_together(group, base && segment);
        OwnedSegment& created = runtime.segments.create(group, describe(group.size()));
        *base = created.base();
        *segment = reinterpret_cast<sci_distr_seg_p>(&created);
    });
}

/// A product that overflows is too large for any segment.
std::size_t times(std::size_t count, std::size_t size) {
    std::size_t product = 0;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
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

int sci_create_distr_seg(sci_group_p group, void** base, const size_t* sizes, sci_distr_seg_p* segment) {
    return sci_create_distr_seg_as(group, base, sizes, SCI_COHERENT, segment);
}

int sci_create_distr_seg_as(sci_group_p group, void** base, const size_t* sizes, int kind,
                            sci_distr_seg_p* segment) {
    return create(group, base, segment, [&](std::size_t members) {
        return Request{kind, {sizes, sizes ? sizes + members : sizes}};
    });
}

int sci_create_block_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                         sci_distr_seg_p* segment) {
    return create(group, base, segment, [&](std::size_t members) {
        Request request{kind};
        for (std::size_t member = 0; member < members; ++member) {
            request.sizes.push_back(times(count / members + (member < count % members), size));
        }
        return request;
    });
}

int sci_create_cyclic_seg(sci_group_p group, void** base, size_t count, size_t size, int kind,
                          sci_distr_seg_p* segment) {
    return create(group, base, segment, [&](std::size_t members) {
        return Request{kind, std::vector(members, size), times(count, size)};
    });
}

int sci_destroy_distr_seg(sci_distr_seg_p segment) {
    return guarded([&](Runtime& runtime) {
        runtime.rma.complete();
        runtime.segments.destroy(object_of<OwnedSegment>(segment));
    });
}

int sci_get_home(sci_distr_seg_p handle, const void* address) {
    int member = 0;
    const int code = guarded([&](Runtime&) {
        const auto& segment = object_of<OwnedSegment>(handle);
        require(segment.offset_of(address) < segment.size());
        member = static_cast<int>(segment.layout().extent_at(segment.offset_of(address)).member);
    });
    return code ? code : member;
}

int sci_get_part(sci_distr_seg_p handle, int rank, void** start, size_t* size) {
    return guarded([&](Runtime&) {
        const auto& segment = object_of<OwnedSegment>(handle);
        require(rank >= 0 && rank < segment.group->size());
        if (start) *start = segment.base() + std::min(segment.layout().parts[rank].start, segment.size());
        if (size) *size = segment.layout().part_size(rank);
    });
}

int sci_get_own_part(sci_distr_seg_p handle, void** start, size_t* size) {
    int rank = 0;
    const int code = guarded([&](Runtime&) { rank = object_of<OwnedSegment>(handle).group->rank(); });
    return code ? code : sci_get_part(handle, rank, start, size);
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
    return guarded([&](Runtime& runtime) {
        runtime.rma.copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), size, false);
    });
}

int sci_flush() {
    return guarded([](Runtime& runtime) { runtime.flush(); });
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
