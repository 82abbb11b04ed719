#include <complex>

#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

constexpr const char* kOpNames[] = {"SCI_SUM", "SCI_PRODUCT", "SCI_MIN", "SCI_MAX",
                                    "SCI_AND", "SCI_OR",      "SCI_XOR"};
constexpr unsigned kOps = std::size(kOpNames);

struct Type {
    const char* name;
    Reducer reducers[kOps]{};
};

template <class Value>
constexpr Type type_of(const char* name) {
    Type type{name};
    for (unsigned op = 0; op < kOps; ++op) type.reducers[op] = reducer_for<Value>(static_cast<sci_op_t>(op));
    return type;
}

/// In the order of sci_type_t.
constexpr Type kTypes[] = {
    type_of<std::int32_t>("SCI_INT32"),
    type_of<std::uint32_t>("SCI_UINT32"),
    type_of<std::int64_t>("SCI_INT64"),
    type_of<std::uint64_t>("SCI_UINT64"),
    type_of<float>("SCI_FLOAT"),
    type_of<double>("SCI_DOUBLE"),
    type_of<std::int8_t>("SCI_INT8"),
    type_of<std::uint8_t>("SCI_UINT8"),
    type_of<std::int16_t>("SCI_INT16"),
    type_of<std::uint16_t>("SCI_UINT16"),
    type_of<bool>("SCI_BOOL"),
    type_of<long double>("SCI_LONG_DOUBLE"),
    type_of<std::complex<float>>("SCI_FLOAT_COMPLEX"),
    type_of<std::complex<double>>("SCI_DOUBLE_COMPLEX"),
    type_of<std::complex<long double>>("SCI_LONG_DOUBLE_COMPLEX"),
};
static_assert(std::size(kTypes) == SCI_LONG_DOUBLE_COMPLEX + 1 && kOps == SCI_XOR + 1);

bool is_known(unsigned type, unsigned op) { return type < std::size(kTypes) && op < kOps; }

[[noreturn, gnu::cold, gnu::noinline]] void refuse_reduction(Group& group, unsigned type, unsigned op) {
    require_together(group, is_known(type, op),
                     "the type is {} and the operation {}; pass a sci_type_t and a sci_op_t", type, op);
    refuse_together(group, fmt::format("{} has no {}; choose another type or operation", kTypes[type].name,
                                       kOpNames[op]));
}

[[gnu::cold, gnu::noinline]] Arguments arguments_of_reduction(std::size_t count, unsigned type, unsigned op) {
    return is_known(type, op) ? arguments("count", count, "type", kTypes[type].name, "op", kOpNames[op])
                              : Arguments();
}

/// No buffer is larger, but a negative size is.
constexpr std::size_t kLargestBuffer = std::size_t{1} << 56;

[[gnu::always_inline]] inline void require_buffers(Group& group, bool are_given, std::size_t size) {
    require_together(group, are_given || size == 0, "a buffer is NULL; only an empty one may be");
    require_together(group, size < kLargestBuffer, "the size is {}; it cannot be negative or that large",
                     static_cast<std::ptrdiff_t>(size));
}

/// Saturates at kLargestBuffer.
std::size_t sum_of_sizes(std::span<const std::size_t> sizes) {
    std::size_t total = 0;
    for (const std::size_t size : sizes)
        total = std::min(total + std::min(size, kLargestBuffer), kLargestBuffer);
    return total;
}

void require_apart(Group& group, const void* send, std::size_t send_size, const void* receive,
                   std::size_t receive_size) {
    require_together(group, std::max(send_size, receive_size) < kLargestBuffer,
                     "a size is negative or too large");
    require_buffers(group, send, send_size);
    require_buffers(group, receive, receive_size);
    const auto from = reinterpret_cast<std::uintptr_t>(send), to = reinterpret_cast<std::uintptr_t>(receive);
    require_together(group, std::max(from, to) >= std::min(from + send_size, to + receive_size),
                     "the buffers overlap; receive into another");
}

} // namespace

int sci_barrier(sci_group_p group) {
    return guarded(__func__, [&](Runtime& runtime) { runtime.barrier(group_of(group)); });
}

int sci_broadcast(sci_group_p handle, void* buffer, size_t bytes, int root) {
    const auto broadcast = [&](Runtime&) {
        Group& group = group_of(handle);
        require_buffers(group, buffer, bytes);
        require_together(group, root >= 0 && root < group.size(),
                         "the root is {}; it must be a rank of the group, from 0 to {}", root,
                         group.size() - 1);
        Heap::return_freed();
        group.broadcast({static_cast<std::byte*>(buffer), bytes}, root);
    };
    return guarded(__func__, broadcast, [&] { return arguments("bytes", bytes, "root", root); });
}

int sci_reduce(sci_group_p handle, const void* in, void* out, size_t count, sci_type_t type, sci_op_t op) {
    const auto reduce = [&](Runtime&) {
        Group& group = group_of(handle);
        if (!is_known(type, op) || !kTypes[type].reducers[op].combine) refuse_reduction(group, type, op);
        require_buffers(group, in && out, count);
        Heap::return_freed();
        group.all_reduce(in, out, count, kTypes[type].reducers[op]);
    };
    return guarded(__func__, reduce, [&] { return arguments_of_reduction(count, type, op); });
}

int sci_allgather(sci_group_p handle, const void* mine, size_t bytes, void* all) {
    const auto gather = [&](Runtime&) {
        Group& group = group_of(handle);
        require_buffers(group, mine && all, bytes);
        Heap::return_freed();
        group.all_gather(bytes_at(mine, bytes), static_cast<std::byte*>(all));
    };
    return guarded(__func__, gather, [&] { return arguments("bytes", bytes); });
}

int sci_alltoall(sci_group_p handle, const void* send, void* receive, size_t bytes_each) {
    const auto exchange = [&](Runtime&) {
        Group& group = group_of(handle);
        const std::size_t total =
            bytes_each < kLargestBuffer / group.size() ? bytes_each * group.size() : kLargestBuffer;
        require_apart(group, send, total, receive, total);
        Heap::return_freed();
        group.all_to_all(static_cast<const std::byte*>(send), static_cast<std::byte*>(receive), bytes_each);
    };
    return guarded(__func__, exchange, [&] { return arguments("bytes_each", bytes_each); });
}

int sci_alltoallv(sci_group_p handle, const void* send, const size_t* send_bytes, void* receive,
                  const size_t* receive_bytes) {
    return guarded(__func__, [&](Runtime&) {
        Group& group = group_of(handle);
        require_together(group, send_bytes && receive_bytes,
                         "an array of sizes is NULL; give one size for each member");
        // Copies, which the functions that run during the call cannot change.
        const std::vector sent(send_bytes, send_bytes + group.size()),
            received(receive_bytes, receive_bytes + group.size());
        require_apart(group, send, sum_of_sizes(sent), receive, sum_of_sizes(received));
        Heap::return_freed();
        group.all_to_all(static_cast<const std::byte*>(send), sent, static_cast<std::byte*>(receive),
                         received);
    });
}

int sci_counter_create(sci_group_p handle, sci_counter_p* counter) {
    return guarded(__func__, [&](Runtime& runtime) {
        Group& group = group_of(handle);
        require_together(group, counter, "counter is NULL; pass the address of a sci_counter_p");
        Segments::Request request{SCI_EXPLICIT, std::vector<std::size_t>(group.size())};
        request.sizes[0] = sizeof(std::int64_t);
        *counter = open_handle<sci_counter_p>(runtime.segments.create(group, request));
    });
}

int64_t sci_counter_next(sci_counter_p counter, int64_t count) {
    std::uint64_t first = 0;
    check_or_die(__func__, [&](Runtime& runtime) {
        first = runtime.rma.apply({Atomic::Op::add, 8, static_cast<std::uint64_t>(count)},
                                  object_of(counter).base());
    });
    return static_cast<int64_t>(first);
}

int sci_counter_reset(sci_counter_p counter) {
    const auto reset = [&](Runtime& runtime) {
        const OwnedSegment& segment = object_of(counter);
        segment.group->barrier(Signature::of(Signature::Call::reset_counter, {segment.id()}));
        if (segment.group->rank() == 0) runtime.rma.apply({Atomic::Op::swap, 8, 0}, segment.base());
        runtime.barrier(*segment.group);
    };
    return guarded(__func__, reset, [&] { return name_segment("counter", counter); });
}

int sci_counter_destroy(sci_counter_p counter) {
    const auto destroy = [&](Runtime& runtime) {
        runtime.segments.destroy(object_of(counter));
        close_handle(counter);
    };
    return guarded(__func__, destroy, [&] { return name_segment("counter", counter); });
}

int sci_counter_retire(sci_counter_p counter) {
    return guarded(__func__, [&](Runtime& runtime) {
        runtime.retire(object_of(counter));
        close_handle(counter);
    });
}
