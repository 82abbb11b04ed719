#include "runtime/collectives/neighbours.hpp"

#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {
namespace {

// Processors fetch cache lines in pairs, so notices lie two lines apart.
constexpr std::size_t kNoticeSpacing = 2 * kCacheLine;

} // namespace

Neighbours::Neighbours(Services& services, Id group, const std::vector<int>& ranks, std::size_t own)
    : waiter_(services.waiter), own_(own) {
    for (const int rank : ranks)
        event_counts_.push_back(
            &services.server.control_block().event_count(services.job.locations[rank].local));
    if (count() == 1) return;
    const std::size_t size = 2 * count() * (kNoticeSpacing + kMostBrought);
    memory_ = Mapping::of_file(services.server.share(group, size, count()).get(), size);
}

Neighbours::Notice& Neighbours::notice_of(std::size_t neighbour, std::uint64_t meeting) const {
    return *reinterpret_cast<Notice*>(memory_.data() + (2 * neighbour + meeting % 2) * kNoticeSpacing);
}

std::byte* Neighbours::room_of(std::size_t neighbour, std::size_t size) const {
    if (size <= sizeof(Notice::few)) return notice_of(neighbour).few;
    return memory_.data() + 2 * count() * kNoticeSpacing + (2 * neighbour + meeting_ % 2) * kMostBrought;
}

const std::byte* Neighbours::brought_by(std::size_t neighbour, std::size_t size) const {
    if (count() == 1) return own_bytes_.data();
    return neighbour == own_ && size <= sizeof own_few_ ? own_few_ : room_of(neighbour, size);
}

bool Neighbours::all_here(std::size_t& seen) const {
    while (seen < count() && (seen == own_ || notice_of(seen).meeting.load() == meeting_)) ++seen;
    return seen == count();
}

void Neighbours::arrive(Signature signature, Bytes brought) {
    own_bytes_ = brought;
    if (count() == 1) return;
    ++meeting_;
    Notice& notice = notice_of(own_);
    if (brought.size() <= sizeof own_few_) {
        move_bytes(own_few_, brought);
        move_bytes(notice.few, brought);
    } else {
        copy_bytes(room_of(own_, brought.size()), brought);
    }
    notice.signature = signature;
    notice.meeting.store(
        meeting_); // sequentially consistent: the last to come sees all the others, and all who sleep
    // Storing what it holds anyway wins back the next notice's cache line while this meeting is awaited.
    notice_of(own_, meeting_ + 1).meeting.store(meeting_ - 1, std::memory_order_release);
    if (std::size_t seen = 0; !all_here(seen)) return;
    for (EventCount* event_count : event_counts_) {
        if (event_count->has_sleepers()) event_count->wake();
    }
}

[[gnu::flatten]] Signature Neighbours::meet(Signature signature, Bytes brought) {
    arrive(signature, brought);
    if (count() == 1) return signature;
    std::size_t seen = 0;
    waiter_.until([&] { return all_here(seen); });
    for (std::size_t other = 0; other < count(); ++other) {
        if (other != own_) signature = signature.merged_with(notice_of(other).signature);
    }
    return signature;
}

Signature Neighbours::spread(std::size_t from, Signature signature, std::span<std::byte> bytes) {
    if (count() == 1) return signature;
    do {
        const std::span<std::byte> piece = bytes.first(std::min(bytes.size(), kMostBrought));
        bytes = bytes.subspan(piece.size());
        meet(signature, from == own_ && signature.agreed() ? piece : Bytes());
        if (from == own_) continue;
        signature = notice_of(from).signature;
        if (signature.agreed()) copy_bytes(piece.data(), {brought_by(from, piece.size()), piece.size()});
    } while (signature.agreed() && !bytes.empty());
    return signature;
}

} // namespace yasmin::runtime
