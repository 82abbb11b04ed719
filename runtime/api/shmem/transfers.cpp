#include "runtime/api/shmem/transfers.hpp"

#include "runtime/api/shmem/library.hpp"

namespace yasmin::shmem {
namespace {

using runtime::bytes_at;
using runtime::move_bytes;

void put_to(Library& library, const Target& target, const void* source, std::size_t bytes, Mode mode) {
    if (!target.queue) return move_bytes(target.address, bytes_at(source, bytes));
    library.runtime.rma.put(*target.queue, target.rank, target.place, bytes_at(source, bytes),
                            mode == Mode::blocking);
}

void get_from(Library& library, const Target& target, void* dest, std::size_t bytes, Mode mode) {
    if (!target.queue) return move_bytes(dest, bytes_at(target.address, bytes));
    library.runtime.rma.get(*target.queue, target.rank, target.place, {static_cast<std::byte*>(dest), bytes},
                            mode == Mode::blocking);
}

[[gnu::noinline]] void put_anywhere(void* dest, const void* source, std::size_t bytes, int pe, Call call,
                                    Mode mode) {
    if (bytes == 0) return;
    guarded_call(call, [&](Library& library) {
        put_to(library, library.locate(dest, bytes, pe, call.context), source, bytes, mode);
    });
}

[[gnu::noinline]] void get_anywhere(void* dest, const void* source, std::size_t bytes, int pe, Call call,
                                    Mode mode) {
    if (bytes == 0) return;
    guarded_call(call, [&](Library& library) {
        get_from(library, library.locate_to_read(source, bytes, pe, call.context), dest, bytes, mode);
    });
}

void require_aligned(const void* word, std::size_t width) {
    if (reinterpret_cast<std::uintptr_t>(word) & (width - 1))
        fail("{} is not aligned to {} bytes", word, width);
}

/// Where strided elements lie, in bytes from the first of them.
struct StridedExtent {
    StridedExtent(std::ptrdiff_t stride, const Strides& strides) {
        const std::size_t distance = bytes_in(bytes_in(std::abs(stride), strides.width), strides.count - 1);
        if (distance > SIZE_MAX / 4) fail("{} elements with stride {} fit no memory", strides.count, stride);
        lowest = stride < 0 ? -distance : 0;
        bytes = distance + strides.width;
    }

    std::ptrdiff_t lowest;
    std::size_t bytes;
};

template <std::size_t width>
void copy_each(std::byte* dest, const std::byte* source, Strides strides) {
    for (std::size_t i = 0; i < strides.count; ++i)
        std::memmove(dest + i * strides.dest * width, source + i * strides.source * width, width);
}

} // namespace

void copy_strided(void* dest, const void* source, const Strides& strides) {
    constexpr std::array by_width{copy_each<1>, copy_each<2>, copy_each<4>, copy_each<8>, copy_each<16>};
    if (strides.dest == 1 && strides.source == 1)
        return move_bytes(dest, bytes_at(source, strides.count * strides.width));
    by_width.at(std::countr_zero(strides.width))(static_cast<std::byte*>(dest),
                                                 static_cast<const std::byte*>(source), strides);
}

template <Mode mode>
void put(void* dest, const void* source, std::size_t bytes, int pe, Call call) {
    std::byte* local = address_map.local(dest, bytes, pe, call.context);
    local ? move_bytes(local, bytes_at(source, bytes)) : put_anywhere(dest, source, bytes, pe, call, mode);
}

template <Mode mode>
void get(void* dest, const void* source, std::size_t bytes, int pe, Call call) {
    const std::byte* local = address_map.local(source, bytes, pe, call.context);
    local ? move_bytes(dest, bytes_at(local, bytes)) : get_anywhere(dest, source, bytes, pe, call, mode);
}

template void put<Mode::blocking>(void*, const void*, std::size_t, int, Call);
template void put<Mode::nonblocking>(void*, const void*, std::size_t, int, Call);
template void get<Mode::blocking>(void*, const void*, std::size_t, int, Call);
template void get<Mode::nonblocking>(void*, const void*, std::size_t, int, Call);

void put_with_signal(void* dest, const void* source, std::size_t bytes, const Signal& signal, Mode mode,
                     int pe, Call call) {
    guarded_call(call, [&](Library& library) {
        if (signal.operation != SHMEM_SIGNAL_SET && signal.operation != SHMEM_SIGNAL_ADD)
            fail("{} is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", signal.operation);
        const Atomic atomic{signal.operation == SHMEM_SIGNAL_SET ? Atomic::Op::swap : Atomic::Op::add, 8,
                            signal.value};
        require_aligned(signal.address, atomic.width);
        const Target flag = library.locate(signal.address, atomic.width, pe, call.context);
        const Target data = bytes > 0 ? library.locate(dest, bytes, pe, call.context) : flag;
        if (data.queue) {
            const runtime::Rma::PutSignal put_signal{flag.place, atomic};
            return library.runtime.rma.put(*data.queue, data.rank, data.place, bytes_at(source, bytes),
                                           mode == Mode::blocking, &put_signal);
        }
        move_bytes(data.address, bytes_at(source, bytes));
        atomic.apply(flag.address);
    });
}

void put_strided(void* dest, const void* source, const Strides& strides, int pe, Call call) {
    if (strides.count == 0 || (strides.dest == 1 && strides.source == 1))
        return put<Mode::blocking>(dest, source, bytes_in(strides.count, strides.width), pe, call);
    guarded_call(call, [&](Library& library) {
        const StridedExtent extent(strides.dest, strides);
        const Target first =
            library.locate(static_cast<std::byte*>(dest) + extent.lowest, extent.bytes, pe, call.context)
                .moved_by(-extent.lowest);
        if (!first.queue) return copy_strided(first.address, source, strides);
        for (std::size_t i = 0; i < strides.count; ++i) {
            put_to(library, first.moved_by(i * strides.dest * strides.width),
                   static_cast<const std::byte*>(source) + i * strides.source * strides.width, strides.width,
                   Mode::blocking);
        }
    });
}

void get_strided(void* dest, const void* source, const Strides& strides, Mode mode, int pe, Call call) {
    if (strides.count == 0 || (strides.dest == 1 && strides.source == 1))
        return get_anywhere(dest, source, bytes_in(strides.count, strides.width), pe, call, mode);
    guarded_call(call, [&](Library& library) {
        const StridedExtent extent(strides.source, strides);
        const Target first = library
                                 .locate_to_read(static_cast<const std::byte*>(source) + extent.lowest,
                                                 extent.bytes, pe, call.context)
                                 .moved_by(-extent.lowest);
        if (!first.queue) return copy_strided(dest, first.address, strides);
        for (std::size_t i = 0; i < strides.count; ++i) {
            get_from(library, first.moved_by(i * strides.source * strides.width),
                     static_cast<std::byte*>(dest) + i * strides.dest * strides.width, strides.width,
                     Mode::nonblocking);
        }
        if (mode == Mode::blocking) library.waiter().drain(*first.queue);
    });
}

void apply_anywhere(const void* word, const Atomic& atomic, void* result, Mode mode, int pe, Call call) {
    guarded_call(call, [&](Library& library) {
        require_aligned(word, atomic.width);
        const Target target = atomic.op == Atomic::Op::load
                                  ? library.locate_to_read(word, atomic.width, pe, call.context)
                                  : library.locate(word, atomic.width, pe, call.context);
        if (target.queue) {
            return library.runtime.rma.atomic(*target.queue, target.rank, target.place, atomic, result,
                                              mode == Mode::blocking);
        }
        const std::uint64_t before = atomic.apply(target.address);
        if (result) atomic.deliver(before, result);
        if (atomic.op == Atomic::Op::load || before != atomic.expected) yield_now_and_then();
    });
}

void yield_now_and_then() {
    constexpr unsigned kPollsPerYield = 256;
    thread_local unsigned polls = 0;
    if (address_map.crowded && ++polls % kPollsPerYield == 0) Library::running->waiter().poll_once();
}

void fence(Call call) {
    std::atomic_thread_fence(std::memory_order_release);
    if (call.context == SHMEM_CTX_INVALID) return;
    guarded_call(call, [&](Library& library) {
        if (runtime::Queue* queue = library.contexts.at(call.context).queue) queue->fence();
    });
}

void quiet(Call call) {
    if (call.context == SHMEM_CTX_INVALID) return;
    guarded_call(call,
                 [&](Library& library) { library.contexts.complete(library.contexts.at(call.context)); });
    std::atomic_thread_fence(std::memory_order_seq_cst);
}

} // namespace yasmin::shmem
