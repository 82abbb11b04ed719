#include "runtime/collectives/inter_host.hpp"

#include <bit>

#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {
namespace {

// Up to this many bytes in all, every leader simply gets everything.
constexpr std::size_t kMaxGathered = 16 << 10;

} // namespace

[[gnu::always_inline]] inline void InterHostCollectives::receive(std::size_t leader) {
    Messaging::ReceiveQueue*& queue = receive_queues_[leader];
    if (!queue) queue = &messaging_.receive_queue(group_, ranks_[leader]);
    while (true) {
        messaging_.receive_from_member(*queue, received_);
        if (received_.signature != NoticeExchange::kSignature) return;
        notice_exchange_.take(received_);
    }
}

Bytes InterHostCollectives::receive_exactly(std::size_t leader, std::size_t size) {
    receive(leader);
    if (received_.size != size)
        fail("rank {} sends {} bytes where {} are due", ranks_[leader], received_.size, size);
    return received_.bytes();
}

/// The dissemination pattern: each step doubles the number of leaders after this one that it has heard from.
/// `outgoing` gives the payload that covers the first so many of them, and `arrived` is called with the range
/// of distances that a received message covers.
template <class Outgoing, class Arrived>
Signature InterHostCollectives::disseminate(Signature signature, const Outgoing& outgoing,
                                            const Arrived& arrived) {
    notice_exchange_.on_release(signature);
    for (std::size_t distance = 1; distance < count(); distance *= 2) {
        const std::size_t covered = std::min(distance, count() - distance);
        notice_exchange_.send_ahead(ranks_[before(distance)]);
        send(before(distance), signature, signature.agreed() ? outgoing(covered) : Bytes());
        receive(after(distance));
        signature = signature.merged_with({received_.signature});
        if (signature.call() == Signature::Call::abandoned) break;
        arrived(distance, distance + covered);
    }
    notice_exchange_.on_acquire(signature);
    return signature;
}

Signature InterHostCollectives::all_gather(Signature signature, Bytes block) {
    own_block_ = block;
    if (count() > 2) blocks_.assign(block.begin(), block.end());
    return disseminate(
        signature,
        [&](std::size_t covered) {
            return covered == 1 ? block : Bytes(blocks_).first(covered * block.size());
        },
        [&](std::size_t, std::size_t end) {
            if (end < count())
                blocks_.insert(blocks_.end(), received_.bytes().begin(), received_.bytes().end());
        });
}

std::byte* InterHostCollectives::other_block(std::size_t distance) {
    const std::size_t forwarded = std::bit_ceil(count()) / 2;
    return distance < forwarded ? blocks_.data() + distance * own_block_.size()
                                : received_.bytes().data() + (distance - forwarded) * own_block_.size();
}

const std::byte* InterHostCollectives::block_of(std::size_t leader) {
    return leader == own_ ? own_block_.data() : other_block(distance_to(leader));
}

void InterHostCollectives::leave(Signature signature) {
    for (std::size_t distance = 1; distance < count(); distance *= 2) send(before(distance), signature, {});
}

Signature InterHostCollectives::broadcast(Signature signature, std::span<std::byte> bytes, std::size_t root) {
    // What fits one message is piggybacked on the messages that cover the root.
    const bool piggybacked = bytes.size() <= kMaxPayload;
    const std::size_t to_root = distance_to(root);
    signature = disseminate(
        signature,
        [&](std::size_t covered) -> Bytes {
            return !piggybacked || to_root >= covered ? bytes.first(0)
                   : root == own_                     ? bytes
                                                      : root_message_.bytes();
        },
        [&](std::size_t first, std::size_t end) {
            if (first <= to_root && to_root < end) std::swap(received_, root_message_);
        });
    if (!signature.agreed()) return signature;
    if (piggybacked) {
        if (root != own_) copy_bytes(bytes.data(), root_message_.bytes());
        return signature;
    }
    // A binomial tree, in pieces, so that its levels work at the same time.
    const std::size_t relative_rank = (count() - to_root) % count();
    const std::size_t to_parent =
        relative_rank == 0 ? std::bit_ceil(count()) : relative_rank & -relative_rank;
    for (std::size_t done = 0; done < bytes.size(); done += kMaxPayload) {
        const auto piece = bytes.subspan(done, std::min(bytes.size() - done, kMaxPayload));
        if (relative_rank != 0) copy_bytes(piece.data(), receive_exactly(before(to_parent), piece.size()));
        for (std::size_t distance = to_parent / 2; distance > 0; distance /= 2) {
            if (relative_rank + distance < count()) send(after(distance), signature, piece);
        }
    }
    return signature;
}

void InterHostCollectives::reduce_own_slice(Signature signature, Bytes values, std::size_t slice,
                                            const Reducer& reducer) {
    const auto slice_of = [&](std::size_t leader) {
        const std::size_t start = std::min(leader * slice, values.size());
        return values.subspan(start, std::min(slice, values.size() - start));
    };
    for (std::size_t distance = 1; distance < count(); ++distance)
        send(after(distance), signature, slice_of(after(distance)));
    slice_.assign(slice_of(own_).begin(), slice_of(own_).end());
    for (std::size_t distance = count() - 1; distance > 0; --distance) {
        reducer.combine(slice_.data(), receive_exactly(after(distance), slice_.size()).data(),
                        slice_.size() / reducer.width);
    }
    slice_.resize(slice);
}

Signature InterHostCollectives::all_reduce(Signature signature, std::span<std::byte> values,
                                           const Reducer& reducer) {
    const std::size_t elements = values.size() / reducer.width;
    const bool small = count() == 2 || values.size() * count() <= kMaxGathered;
    signature = all_gather(signature, small ? values : Bytes());
    if (!signature.agreed()) return signature;
    if (small) {
        std::byte* sum = own_ == 0 ? values.data() : other_block(distance_to(0));
        for (std::size_t leader = 1; leader < count(); ++leader)
            reducer.combine(sum, block_of(leader), elements);
        if (own_ != 0) move_bytes(values.data(), {sum, values.size()});
        return signature;
    }
    const std::size_t slice = divide_up(elements, count()) * reducer.width;
    reduce_own_slice(signature, values, slice, reducer);
    all_gather(signature, slice_);
    for (std::size_t done = 0; done < values.size(); done += slice) {
        copy_bytes(values.data() + done, {block_of(done / slice), std::min(slice, values.size() - done)});
    }
    return signature;
}

} // namespace yasmin::runtime
