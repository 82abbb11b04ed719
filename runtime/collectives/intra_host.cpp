#include "runtime/collectives/intra_host.hpp"

#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {
namespace {

// Processors fetch cache lines in pairs, so slots lie two lines apart.
constexpr std::size_t kSlotSpacing = 2 * kCacheLine;

} // namespace

IntraHostCollectives::IntraHostCollectives(Services& services, Id group, const std::vector<int>& ranks,
                                           std::size_t own)
    : waiter_(services.waiter), group_(group), own_(own), count_(ranks.size()) {
    for (const int rank : ranks)
        event_counts_.push_back(
            &services.server.control_block().event_count(services.job.locations[rank].local));
    if (count() == 1) return;
    const std::size_t size = 2 * count() * (kSlotSpacing + kMaxContribution);
    memory_ = Mapping::of_file(services.server.share(group, size, count()).get(), size);
}

IntraHostCollectives::Slot& IntraHostCollectives::slot_of(std::size_t member, std::uint64_t episode) const {
    return *reinterpret_cast<Slot*>(memory_.data() + (2 * member + episode % 2) * kSlotSpacing);
}

std::byte* IntraHostCollectives::buffer_of(std::size_t member, std::size_t size) const {
    if (size <= sizeof(Slot::inline_data)) return slot_of(member).inline_data;
    return memory_.data() + 2 * count() * kSlotSpacing + (2 * member + episode_ % 2) * kMaxContribution;
}

const std::byte* IntraHostCollectives::contribution_of(std::size_t member, std::size_t size) const {
    if (count() == 1) return own_contribution_.data();
    return member == own_ && size <= sizeof own_inline_data_ ? own_inline_data_ : buffer_of(member, size);
}

bool IntraHostCollectives::all_arrived(std::size_t& seen) const {
    while (seen < count() && (seen == own_ || slot_of(seen).episode.load() == episode_)) ++seen;
    return seen == count();
}

void IntraHostCollectives::arrive(Signature signature, Bytes contribution) {
    own_contribution_ = contribution;
    if (count() == 1) return;
    ++episode_;
    Slot& slot = slot_of(own_);
    if (contribution.size() <= sizeof own_inline_data_) {
        move_bytes(own_inline_data_, contribution);
        move_bytes(slot.inline_data, contribution);
    } else {
        copy_bytes(buffer_of(own_, contribution.size()), contribution);
    }
    announce(signature);
}

void IntraHostCollectives::announce(Signature signature) {
    Slot& slot = slot_of(own_);
    slot.signature = signature;
    // Sequentially consistent: the last to arrive sees all the others, and all sleepers.
    slot.episode.store(episode_);
    // Storing what it holds anyway prefetches the next slot's cache line for writing, during this wait.
    slot_of(own_, episode_ + 1).episode.store(episode_ - 1, std::memory_order_release);
    if (std::size_t seen = 0; !all_arrived(seen)) return;
    for (EventCount* event_count : event_counts_) {
        if (event_count->has_sleepers()) event_count->wake();
    }
}

[[gnu::flatten]] Signature IntraHostCollectives::barrier(Signature signature, Bytes contribution) {
    arrive(signature, contribution);
    return count() == 1 ? signature : await_others(signature);
}

Signature IntraHostCollectives::barrier(Signature signature, std::size_t size,
                                        FunctionRef<void(std::byte*)> write) {
    ++episode_;
    write(buffer_of(own_, size));
    announce(signature);
    return await_others(signature);
}

Signature IntraHostCollectives::await_others(Signature signature) {
    std::size_t seen = 0;
    waiter_.until([&] { return all_arrived(seen); },
                  {.awaited = {deadlock::Awaited::Kind::collective, group_}});
    for (std::size_t other = 0; other < count(); ++other) {
        if (other != own_) signature = signature.merged_with(slot_of(other).signature);
    }
    return signature;
}

Signature IntraHostCollectives::broadcast(std::size_t from, Signature signature, std::span<std::byte> bytes) {
    if (count() == 1) return signature;
    do {
        const std::span<std::byte> piece = bytes.first(std::min(bytes.size(), kMaxContribution));
        bytes = bytes.subspan(piece.size());
        barrier(signature, from == own_ && signature.agreed() ? piece : Bytes());
        if (from == own_) continue;
        signature = slot_of(from).signature;
        if (signature.agreed()) copy_bytes(piece.data(), {contribution_of(from, piece.size()), piece.size()});
    } while (signature.agreed() && !bytes.empty());
    return signature;
}

} // namespace yasmin::runtime
