#include "runtime/transport/ofi/peer.hpp"

namespace yasmin::runtime::transport::ofi {
namespace {

constexpr std::size_t kLargestStep = 16 << 20; // so that a long transfer shows progress

} // namespace

/// False if the range is in no open window.
bool Peer::add_steps(Step step, Place place, Order order) {
    const std::span<std::byte> local = step.local;
    const std::size_t size = local.size();
    const Window* window = windows_.find(place, size);
    if (!window && !std::exchange(asking_, true)) stream.append(body::WindowRequest{place, size});
    if (!window || !window->is_open) return false;

    runs_.extend(place, size, size > Endpoint::kMostCopied ? order : Order::kept);
    step.run = runs_.number();
    const std::size_t piece = std::min(kLargestStep, provider->info->ep_attr->max_msg_size);
    step.key = window->key;
    for (std::size_t done = 0; done < size; done += piece) {
        step.address = window->address + (place.offset - window->start.offset) + done;
        step.local = local.subspan(done, std::min(piece, size - done));
        steps.add(step);
    }
    leave_confirming_to_caller();
    return true;
}

void Peer::learn(const Window& window) {
    windows_.add(window);
    asking_ = false;
}

void Peer::put(Place place, Bytes source, Order order) {
    if (source.size() > Endpoint::kMostCopied) {
        const Step write{.kind = Step::Kind::write,
                         .may_join = provider->ordered_writes >= kLargestStep,
                         .local = {const_cast<std::byte*>(source.data()), source.size()}};
        if (add_steps(write, place, order)) return;
    }
    Correspondent::put(place, source, order);
}

void Peer::get(Place place, std::span<std::byte> destination, Pending* pending, Order order) {
    const bool worth_it =
        destination.size() > Endpoint::kMostCopied ||
        (!destination.empty() && pending && is_quiet() && !(provider->registration & FI_MR_LOCAL));
    const Step read{.kind = Step::Kind::read, .may_join = true, .local = destination, .pending = pending};
    if (!worth_it || !add_steps(read, place, order)) Correspondent::get(place, destination, pending, order);
}

void Peer::atomic(Place place, const Atomic& atomic, void* result, Pending* pending) {
    if (result && pending && provider->carries_out(atomic) && is_quiet()) {
        const Step step{.kind = Step::Kind::atomic,
                        .local = {static_cast<std::byte*>(result), atomic.width},
                        .atomic = atomic,
                        .pending = pending};
        if (add_steps(step, place, Order::kept)) return;
    }
    Correspondent::atomic(place, atomic, result, pending);
}

bool Peer::drain(Pending& pending) {
    if (Correspondent::drain(pending)) return true; // its request waits for the steps
    if (steps.idle()) return false;
    steps.add({.kind = Step::Kind::receipt, .pending = &pending});
    return true;
}

} // namespace yasmin::runtime::transport::ofi
