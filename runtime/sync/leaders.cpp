#include "runtime/sync/leaders.hpp"

#include <bit>

namespace yasmin::runtime {
namespace {

// Up to this many bytes in all, every leader simply gets everything.
constexpr std::size_t kMostGathered = 16 << 10;

} // namespace

void Leaders::send(std::size_t leader, Signature signature, Bytes bytes) {
    mail_.send_letter(group_, ranks_[leader % count()], signature.bits, bytes);
}

Mail::Letter Leaders::receive(std::size_t leader) {
    while (true) {
        Mail::Letter letter = mail_.take_letter(group_, ranks_[leader % count()]);
        if (letter.signature != Courier::kSignature) return letter;
        courier_.take(letter);
    }
}

Signature Leaders::all_gather(Signature signature, Bytes block) {
    courier_.pick_up(signature);
    block_size_ = block.size();
    blocks_.assign(block.begin(), block.end());
    for (std::size_t distance = 1; distance < count(); distance *= 2) {
        const std::size_t passed_on =
            signature.agreed() ? std::min(distance, count() - distance) * block_size_ : 0;
        courier_.send_ahead(ranks_[(own_ + count() - distance) % count()]);
        send(own_ + count() - distance, signature, Bytes(blocks_).first(passed_on));
        const Mail::Letter letter = receive(own_ + distance);
        signature = signature.merged_with({letter.signature});
        if (signature.call() == Signature::Call::abandoned) break;
        blocks_.insert(blocks_.end(), letter.bytes.begin(), letter.bytes.end());
    }
    courier_.deliver(signature);
    return signature;
}

const std::byte* Leaders::block_of(std::size_t leader) const {
    return blocks_.data() + (leader + count() - own_) % count() * block_size_;
}

void Leaders::walk_out(Signature signature) {
    for (std::size_t distance = 1; distance < count(); distance *= 2)
        send(own_ + count() - distance, signature, {});
}

Signature Leaders::broadcast(Signature signature, std::span<std::byte> bytes, std::size_t root) {
    const bool small = bytes.size() * count() <= kMostGathered;
    signature = all_gather(signature, small ? bytes : Bytes());
    if (!signature.agreed()) return signature;
    if (small) {
        if (root != own_) copy_bytes(bytes.data(), {block_of(root), bytes.size()});
        return signature;
    }
    // A binomial tree, in pieces, so that its levels work at the same time.
    const std::size_t place = (own_ + count() - root) % count();
    const std::size_t to_parent = place == 0 ? std::bit_ceil(count()) : place & -place;
    for (std::size_t done = 0; done < bytes.size(); done += kMaxPayload) {
        const auto piece = bytes.subspan(done, std::min(bytes.size() - done, kMaxPayload));
        if (place != 0) copy_bytes(piece.data(), receive(own_ + count() - to_parent).bytes);
        for (std::size_t distance = to_parent / 2; distance > 0; distance /= 2) {
            if (place + distance < count()) send(own_ + distance, signature, piece);
        }
    }
    return signature;
}

void Leaders::reduce_own_slice(Signature signature, Bytes values, std::size_t slice, const Reducer& reducer) {
    const auto slice_of = [&](std::size_t leader) {
        const std::size_t start = std::min(leader % count() * slice, values.size());
        return values.subspan(start, std::min(slice, values.size() - start));
    };
    for (std::size_t distance = 1; distance < count(); ++distance)
        send(own_ + distance, signature, slice_of(own_ + distance));
    slice_.assign(slice_of(own_).begin(), slice_of(own_).end());
    for (std::size_t distance = count() - 1; distance > 0; --distance) {
        reducer.combine(slice_.data(), receive(own_ + distance).bytes.data(), slice_.size() / reducer.width);
    }
    slice_.resize(slice);
}

Signature Leaders::all_reduce(Signature signature, std::span<std::byte> values, const Reducer& reducer) {
    const std::size_t elements = values.size() / reducer.width;
    const bool small = count() == 2 || values.size() * count() <= kMostGathered;
    signature = all_gather(signature, small ? values : Bytes());
    if (!signature.agreed()) return signature;
    if (small) {
        copy_bytes(values.data(), {block_of(0), values.size()});
        for (std::size_t leader = 1; leader < count(); ++leader)
            reducer.combine(values.data(), block_of(leader), elements);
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
