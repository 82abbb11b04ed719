#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

Reducer reducer_of(sci_type_t type, sci_op_t op) {
    switch (type) {
        case SCI_INT32: return reducer_for<std::int32_t>(op);
        case SCI_UINT32: return reducer_for<std::uint32_t>(op);
        case SCI_INT64: return reducer_for<std::int64_t>(op);
        case SCI_UINT64: return reducer_for<std::uint64_t>(op);
        case SCI_FLOAT: return reducer_for<float>(op);
        case SCI_DOUBLE: return reducer_for<double>(op);
        default: return {};
    }
}

/// A counter is a segment of one word, at its group's first member.
OwnedSegment& segment_of(sci_counter_p counter) { return object_of<OwnedSegment>(counter); }

} // namespace

int sci_barrier(sci_group_p group) {
    return guarded([&](Runtime& runtime) { runtime.barrier(group_of(group)); });
}

int sci_broadcast(sci_group_p handle, void* buffer, size_t bytes, int root) {
    return guarded([&](Runtime&) {
        Group& group = group_of(handle);
        require_together(group, (buffer || bytes == 0) && root >= 0 && root < group.size());
        group.broadcast({static_cast<std::byte*>(buffer), bytes}, root);
    });
}

int sci_reduce(sci_group_p handle, const void* in, void* out, size_t count, sci_type_t type, sci_op_t op) {
    return guarded([&](Runtime&) {
        const Reducer reducer = reducer_of(type, op);
        require_together(group_of(handle), reducer.combine && ((in && out) || count == 0));
        group_of(handle).all_reduce(in, out, count, reducer);
    });
}

int sci_allgather(sci_group_p handle, const void* mine, size_t bytes, void* all) {
    return guarded([&](Runtime&) {
        require_together(group_of(handle), (mine && all) || bytes == 0);
        group_of(handle).all_gather(bytes_at(mine, bytes), static_cast<std::byte*>(all));
    });
}

int sci_counter_create(sci_group_p handle, sci_counter_p* counter) {
    return guarded([&](Runtime& runtime) {
        Group& group = group_of(handle);
        require_together(group, counter);
        Segments::Request request{SCI_EXPLICIT, std::vector<std::size_t>(group.size())};
        request.sizes[0] = sizeof(std::int64_t);
        *counter = reinterpret_cast<sci_counter_p>(&runtime.segments.create(group, request));
    });
}

int64_t sci_counter_next(sci_counter_p counter, int64_t count) {
    std::uint64_t first = 0;
    check_or_die(__func__, [&](Runtime& runtime) {
        first = runtime.rma.apply({Atomic::Op::add, 8, static_cast<std::uint64_t>(count)},
                                  segment_of(counter).base());
    });
    return static_cast<int64_t>(first);
}

int sci_counter_reset(sci_counter_p counter) {
    return guarded([&](Runtime& runtime) {
        const OwnedSegment& segment = segment_of(counter);
        runtime.barrier(*segment.group);
        if (segment.group->rank() == 0) runtime.rma.apply({Atomic::Op::swap, 8, 0}, segment.base());
        runtime.barrier(*segment.group);
    });
}

int sci_counter_destroy(sci_counter_p counter) {
    return guarded([&](Runtime& runtime) { runtime.segments.destroy(segment_of(counter)); });
}
