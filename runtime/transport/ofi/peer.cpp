#include "runtime/transport/ofi/peer.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kMaxRdmaSize = 16 << 20; // so that a long transfer shows progress

} // namespace

/// False if the range is in no open window.
bool Peer::add_rdma_ops(RdmaOp op, Place place, Order order) {
    const std::span<std::byte> local = op.local;
    const std::size_t size = local.size();
    const Window* window = windows_.find(place, size);
    if (!window && !std::exchange(window_requested_, true)) stream.append(body::WindowRequest{place, size});
    if (!window || !window->is_open) return false;

    runs_.extend(place, size, size > Endpoint::kMostCopied ? order : Order::kept);
    op.run = runs_.number();
    const std::size_t piece = std::min(kMaxRdmaSize, provider->info->ep_attr->max_msg_size);
    op.key = window->key;
    for (std::size_t done = 0; done < size; done += piece) {
        op.address = window->address + (place.offset - window->start.offset) + done;
        op.local = local.subspan(done, std::min(piece, size - done));
        rdma.add(op);
    }
    leave_confirming_to_caller();
    return true;
}

void Peer::add_window(const Window& window) {
    windows_.add(window);
    window_requested_ = false;
}

void Peer::put(Place place, Bytes source, Order order) {
    if (source.size() > Endpoint::kMostCopied) {
        const RdmaOp write{.kind = RdmaOp::Kind::write,
                           .may_join = provider->ordered_writes >= kMaxRdmaSize,
                           .local = {const_cast<std::byte*>(source.data()), source.size()}};
        if (add_rdma_ops(write, place, order)) return;
    }
    PeerBase::put(place, source, order);
}

void Peer::get(Place place, std::span<std::byte> destination, Pending* pending, Order order) {
    const bool worth_it = destination.size() > Endpoint::kMostCopied ||
                          (!destination.empty() && pending && has_nothing_to_order() &&
                           !(provider->registration & FI_MR_LOCAL));
    const RdmaOp read{.kind = RdmaOp::Kind::read, .may_join = true, .local = destination, .pending = pending};
    if (!worth_it || !add_rdma_ops(read, place, order)) PeerBase::get(place, destination, pending, order);
}

void Peer::forget(Id segment, Bytes memory) {
    windows_.forget(segment);
    stream.copy_borrowed_from(memory);
}

bool Peer::drain(Pending& pending) {
    if (PeerBase::drain(pending)) return true; // its request waits for the RDMA operations
    if (rdma.idle()) return false;
    rdma.add({.kind = RdmaOp::Kind::marker, .pending = &pending});
    return true;
}

} // namespace yasmin::runtime::transport::ofi
