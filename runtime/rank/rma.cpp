#include "runtime/rank/rma.hpp"

#include <sys/mman.h>

#include "runtime/profile/probes.hpp"

namespace yasmin::runtime {
namespace {

using profile::Activity;

// A shorter copy of coherent memory brings its pages here, as a plain access would.
constexpr std::size_t kLeastViaHome = 16 << 10;
// What is under way at once, and what is looked at when deciding on the method.
constexpr std::size_t kWindow = 2 << 20;
constexpr std::size_t kPiece = 128 << 10;

bool is_paged(const void* address) {
    const Segment* segment = segment_index.find(address);
    return segment && segment->is_paged();
}

/// How many of `size` bytes lie in pages that are present if the first is, or absent if it is.
std::pair<bool, std::size_t> alike_in_presence(const std::byte* address, std::size_t size) {
    const std::size_t skipped = reinterpret_cast<std::uintptr_t>(address) % page_size();
    size = std::min(size, 8 * kWindow - skipped);
    std::vector<unsigned char> present(divide_up(skipped + size, page_size()));
    if (mincore(const_cast<std::byte*>(address) - skipped, skipped + size, present.data()) < 0)
        return {true, size};
    const auto change = std::find_if(present.begin(), present.end(),
                                     [&](unsigned char page) { return (page ^ present[0]) & 1; });
    return {present[0] & 1, std::min(size, (change - present.begin()) * page_size() - skipped)};
}

} // namespace

void Rma::prefetch(const void* address, std::size_t size, bool for_writing) {
    const Segment* segment = segment_index.find(address);
    if (!segment || !segment->is_paged() || size == 0) return;
    const Place place{segment->id(), segment->offset_of(address)};
    services_.server.post(message_of(msg::Prefetch{place, std::min(size, segment->size()), for_writing}));
}

Rma::Extent Rma::extent_at(const std::byte* address, std::size_t size) const {
    const Segment* segment = services_.messaging ? segment_index.find(address) : nullptr;
    if (!segment || !segment->spans_hosts() || (segment->is_paged() && size < kLeastViaHome) ||
        segment->plan().is_lazy())
        return {.size = size};
    const std::uint64_t offset = segment->offset_of(address);
    if (offset >= segment->size() || size > segment->size() - offset) {
        misuse(SCI_ERR_ARGUMENT, "a copy of {} bytes at {} runs past the end of its segment; check the size",
               size, static_cast<const void*>(address));
    }
    const Layout::Extent extent = segment->layout().extent_at(offset);
    Extent part{.size = std::min(size, extent.end - offset),
                .place = {segment->id(), offset},
                .home = segment->layout().parts[extent.member]};
    if (part.home.host == services_.job.host()) return part;
    if (!segment->is_paged()) {
        part.method = Extent::Method::one_sided;
    } else if (part.size >= kLeastViaHome) {
        const auto [present, alike] = alike_in_presence(address, part.size);
        part.size = alike;
        if (!present) part.method = Extent::Method::via_home;
    }
    return part;
}

void Rma::copy(std::byte* to, const std::byte* from, std::size_t size, bool wait) {
    std::vector<std::byte> bounce_buffer;
    while (size > 0) {
        Extent source = extent_at(from, size), target = extent_at(to, source.size);
        source.size = target.size;
        if (source.method == Extent::Method::direct && target.method == Extent::Method::direct) {
            std::memmove(to, from, target.size);
        } else if (source.method == Extent::Method::direct) {
            write(target, from, wait);
        } else if (target.method == Extent::Method::direct && !is_paged(to)) {
            read(source, to, wait);
        } else { // what arrives from the network must never fault
            source.size = target.size = std::min(target.size, kWindow);
            bounce_buffer.resize(source.size);
            read(source, bounce_buffer.data(), true);
            if (target.method == Extent::Method::direct) {
                copy_bytes(to, bounce_buffer);
            } else {
                write(target, bounce_buffer.data(), true);
            }
        }
        to += target.size;
        from += target.size;
        size -= target.size;
    }
}

void Rma::zero(std::byte* to, std::size_t size) {
    static const Mapping& zeroes = *new Mapping(Mapping::zeroes(kWindow));
    for (std::size_t done = 0; done < size; done += kWindow)
        copy(to + done, zeroes.data(), std::min(kWindow, size - done), true);
    complete();
}

void Rma::read(const Extent& source, std::byte* to, bool wait) {
    if (source.method == Extent::Method::via_home) return read_via_home(source, to);
    get(services_.messaging->network().main(), source.home.rank, source.place, {to, source.size}, wait);
}

void Rma::write(const Extent& target, const std::byte* from, bool wait) {
    if (target.method == Extent::Method::via_home) return write_via_home(target, from);
    put(services_.messaging->network().main(), target.home.rank, target.place, {from, target.size}, wait);
}

void Rma::read_via_home(const Extent& source, std::byte* to) {
    const profile::Wait profiled({Activity::get, source.home.rank, source.place.segment, source.size});
    Messaging::Request request(*services_.messaging, {to, source.size});
    for (std::size_t asked = 0; asked < source.size; asked += kPiece) {
        services_.waiter.until([&] { return asked - request.filled() < kWindow; });
        request.send(source.home.host, msg::ReadMemory{{source.place.segment, source.place.offset + asked}},
                     bytes_of(msg::ReadExtent{std::min(kPiece, source.size - asked), asked}));
    }
    services_.waiter.until([&] { return request.filled() == source.size; });
}

void Rma::write_via_home(const Extent& target, const std::byte* from) {
    const profile::Wait profiled({Activity::put, target.home.rank, target.place.segment, target.size});
    Messaging::Request request(*services_.messaging);
    std::size_t pieces = 0;
    for (std::size_t sent = 0; sent < target.size; sent += kPiece, ++pieces) {
        services_.waiter.until([&] { return pieces - request.replies() < kWindow / kPiece; });
        request.send(target.home.host, msg::WriteMemory{{target.place.segment, target.place.offset + sent}},
                     {from + sent, std::min(kPiece, target.size - sent)});
    }
    services_.waiter.until([&] { return request.replies() == pieces; });
}

std::uint64_t Rma::apply(const Atomic& operation, void* word) {
    if (reinterpret_cast<std::uintptr_t>(word) & (operation.width - 1))
        misuse(SCI_ERR_ARGUMENT,
               "an atomic word at {} is not aligned; its address must be a multiple of its size", word);
    if (const Segment* segment = segment_index.find(word);
        segment && segment->spans_hosts() && segment->plan().is_lazy()) {
        complete();
        const std::uint64_t offset = segment->offset_of(word);
        const Layout::Part& home = segment->layout().home_of(offset - offset % page_size());
        const profile::Wait profiled({Activity::atomic, home.rank, segment->id(), operation.width});
        return services_.messaging->call(home.host, msg::ApplyAtomic{{segment->id(), offset}},
                                         bytes_of(operation), Delivery::synchronising);
    }
    const Extent target = extent_at(static_cast<std::byte*>(word), operation.width);
    if (target.method == Extent::Method::direct) return operation.apply(word);
    std::uint64_t wide = 0;
    std::uint32_t narrow = 0;
    atomic(services_.messaging->network().main(), target.home.rank, target.place, operation,
           operation.width == 8 ? &wide : static_cast<void*>(&narrow), true);
    return wide | narrow;
}

void Rma::drain() { services_.waiter.drain(services_.messaging->network().main()); }

void Rma::put(Queue& queue, Node rank, Place place, Bytes source, bool wait, const PutSignal* put_signal) {
    note_unfinished();
    profile::note({Activity::put, rank, place.segment, source.size()});
    if (source.size() > Endpoint::kMostCopied || put_signal)
        return put_in_steps(queue, rank, place, source, wait, put_signal);
    services_.waiter.start(queue,
                           [=](Endpoint& endpoint) { endpoint.put(rank, place, source, Order::kept); });
}

[[gnu::noinline]] void Rma::put_in_steps(Queue& queue, Node rank, Place place, Bytes source, bool wait,
                                         const PutSignal* put_signal) {
    const auto add_signal = [&](Endpoint& endpoint) {
        if (put_signal) endpoint.atomic(rank, put_signal->place, put_signal->atomic, nullptr, nullptr);
    };
    // The kernel cannot be trusted to read paged memory, so that goes in pieces that are copied.
    const std::size_t piece = source.size() > Endpoint::kMostCopied && is_paged(source.data())
                                  ? Endpoint::kMostCopied
                                  : source.size();
    if (wait && piece > Endpoint::kMostCopied) {
        Pending pending = 0;
        queue.send([&](Endpoint& endpoint) {
            endpoint.put(rank, place, source, Order::kept);
            add_signal(endpoint);
            endpoint.drain(rank, pending);
        });
        return services_.waiter.finish(pending, queue);
    }
    std::size_t done = 0;
    do {
        services_.waiter.start(queue, [&](Endpoint& endpoint) {
            endpoint.put(rank, {place.segment, place.offset + done},
                         source.subspan(done, std::min(piece, source.size() - done)), Order::loose);
            if (done + piece >= source.size()) add_signal(endpoint);
        });
    } while ((done += piece) < source.size());
}

void Rma::get(Queue& queue, Node rank, Place place, std::span<std::byte> destination, bool wait) {
    note_unfinished();
    if (is_paged(destination.data())) {
        std::vector<std::byte> bounce_buffer(destination.size());
        get(queue, rank, place, bounce_buffer, true);
        return copy_bytes(destination.data(), bounce_buffer);
    }
    if (!wait) {
        profile::note({Activity::get, rank, place.segment, destination.size()});
        return services_.waiter.start(queue, [&](Endpoint& endpoint) {
            endpoint.get(rank, place, destination, nullptr, Order::loose);
        });
    }
    const profile::Wait profiled({Activity::get, rank, place.segment, destination.size()});
    Pending pending = 0;
    queue.send([&](Endpoint& endpoint) { endpoint.get(rank, place, destination, &pending, Order::kept); });
    services_.waiter.finish(pending, queue);
}

void Rma::atomic(Queue& queue, Node rank, Place place, const Atomic& operation, void* result, bool wait) {
    note_unfinished();
    if (!result || (!wait && !is_paged(result))) {
        profile::note({Activity::atomic, rank, place.segment, operation.width});
        return services_.waiter.start(
            queue, [&](Endpoint& endpoint) { endpoint.atomic(rank, place, operation, result, nullptr); });
    }
    const profile::Wait profiled({Activity::atomic, rank, place.segment, operation.width});
    std::byte before[8];
    Pending pending = 0;
    queue.send([&](Endpoint& endpoint) { endpoint.atomic(rank, place, operation, before, &pending); });
    services_.waiter.finish(pending, queue);
    std::memcpy(result, before, operation.width);
}

} // namespace yasmin::runtime
