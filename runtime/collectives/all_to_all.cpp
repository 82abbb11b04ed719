// A group's all-to-all exchanges: pairwise between hosts, and through the contributions to barriers within
// one.
#include <numeric>

#include "runtime/collectives/collective_guard.hpp"
#include "runtime/collectives/group.hpp"

namespace yasmin::runtime {
namespace {

using Call = Signature::Call;

// Up to this many bytes from all members together, everybody simply gets everything.
constexpr std::size_t kMaxGatheredOnHost = 2 << 10;
// What a member sends in one round, to all other hosts together, and how far it runs ahead of what it
// receives.
constexpr std::size_t kMaxRound = 2 << 20, kSmallestPiece = 8 << 10, kRoundsAhead = 3;

/// That many bytes of a block from `start` on, as far as it has them.
template <class Byte>
std::span<Byte> piece_of(std::span<Byte> block, std::size_t start, std::size_t size) {
    start = std::min(start, block.size());
    return block.subspan(start, std::min(size, block.size() - start));
}

template <class Byte>
std::vector<std::span<Byte>> packed_blocks(Byte* start, std::span<const std::size_t> sizes) {
    std::vector<std::span<Byte>> blocks;
    blocks.reserve(sizes.size());
    for (const std::size_t size : sizes) blocks.emplace_back(std::exchange(start, start + size), size);
    return blocks;
}

/// What the members must find out before an exchange of blocks of any size.
struct Survey {
    std::uint64_t imbalance = 0; // digests of what is sent, less those of what is expected
    std::uint64_t largest_on_host = 0;

    static void combine(void* into, const void* from, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            Survey& sum = static_cast<Survey*>(into)[i];
            const Survey& other = static_cast<const Survey*>(from)[i];
            sum = {sum.imbalance + other.imbalance, std::max(sum.largest_on_host, other.largest_on_host)};
        }
    }
};

std::uint64_t digest_of(std::uint64_t sender, std::uint64_t receiver, std::size_t size) {
    return mix(mix(mix(1, sender << 32 | receiver), size), 1);
}

} // namespace

bool Group::is_small_all_to_all(std::size_t bytes_each) const {
    return bytes_each <=
           (spans_hosts() ? kMaxSmallAllToAll : kMaxGatheredOnHost) / ranks_.size() / ranks_.size();
}

void Group::all_to_all(const std::byte* send, std::byte* receive, std::size_t bytes_each) {
    const Signature signature = Signature::of(Call::all_to_all, {bytes_each});
    const std::size_t members = ranks_.size(), row = members * bytes_each;
    if (is_small_all_to_all(bytes_each)) {
        std::byte all[kMaxSmallAllToAll];
        all_gather({send, row}, all, signature.bits);
        for (std::size_t member = 0; member < members; ++member)
            copy_bytes(receive + member * bytes_each, {all + member * row + rank_ * bytes_each, bytes_each});
        return;
    }
    const std::vector<std::size_t> sizes(members, bytes_each);
    const CollectiveGuard guard(*this, signature);
    synchronise(signature);
    exchange(signature, packed_blocks(send, sizes), packed_blocks(receive, sizes), bytes_each);
}

void Group::all_to_all(const std::byte* send, std::span<const std::size_t> send_sizes, std::byte* receive,
                       std::span<const std::size_t> receive_sizes) {
    const Signature signature = Signature::exactly(Call::all_to_all);
    Survey survey;
    for (int member = 0; member < size(); ++member)
        survey.imbalance +=
            digest_of(rank_, member, send_sizes[member]) - digest_of(member, rank_, receive_sizes[member]);
    for (const int member : local_members()) {
        if (member != rank_) survey.largest_on_host = std::max(survey.largest_on_host, send_sizes[member]);
    }
    all_reduce(&survey, &survey, 1, {Survey::combine, sizeof survey}, signature.bits);
    if (survey.imbalance != 0) refuse_sizes(send_sizes, receive_sizes);
    const CollectiveGuard guard(*this, signature);
    exchange(signature, packed_blocks(send, send_sizes), packed_blocks(receive, receive_sizes),
             survey.largest_on_host);
}

/// Throws the same error in all members.
void Group::refuse_sizes(std::span<const std::size_t> send_sizes,
                         std::span<const std::size_t> receive_sizes) {
    std::vector<std::size_t> sent(size());
    all_to_all(std::as_bytes(send_sizes).data(), reinterpret_cast<std::byte*>(sent.data()),
               sizeof(std::size_t));
    const std::size_t from = std::ranges::mismatch(sent, receive_sizes).in1 - sent.begin();
    agree(Signature::exactly(Call::all_to_all),
          from == sent.size()
              ? ApiError(SCI_OK)
              : ApiError(SCI_ERR_MISMATCH,
                         fmt::format(
                             "rank {} sends {} bytes to rank {}, which expects {}; exchange the sizes with "
                             "sci_alltoall first",
                             ranks_[from], sent[from], ranks_[rank_], receive_sizes[from])));
}

/// For members that have agreed on the call and on all sizes.
void Group::exchange(Signature signature, std::span<const Bytes> outgoing,
                     std::span<const std::span<std::byte>> incoming, std::size_t largest_on_host) {
    if (spans_hosts()) exchange_between_hosts(signature, outgoing, incoming);
    copy_bytes(incoming[rank_].data(), outgoing[rank_]);
    if (local_size() == 1) return;
    const std::vector<int>& members = local_members();
    const std::size_t own = intra_host_.own(), count = members.size();
    const std::size_t piece = std::min(largest_on_host, IntraHostCollectives::kMaxContribution / (count - 1));
    const std::size_t contributed = (count - 1) * piece;
    const auto place_of = [&](std::size_t from, std::size_t to) { return (to < from ? to : to - 1) * piece; };
    for (std::size_t start = 0; start < largest_on_host; start += piece) {
        intra_host_.barrier(signature, contributed, [&](std::byte* contribution) {
            for (std::size_t to = 0; to < count; ++to) {
                if (to != own)
                    copy_bytes(contribution + place_of(own, to),
                               piece_of(outgoing[members[to]], start, piece));
            }
        });
        for (std::size_t from = 0; from < count; ++from) {
            if (from == own) continue;
            const std::span<std::byte> part = piece_of(incoming[members[from]], start, piece);
            copy_bytes(part.data(),
                       {intra_host_.contribution_of(from, contributed) + place_of(from, own), part.size()});
        }
    }
}

/// Two members trade one piece in each round until both blocks are done, so that neither runs far ahead.
void Group::exchange_between_hosts(Signature signature, std::span<const Bytes> outgoing,
                                   std::span<const std::span<std::byte>> incoming) {
    Messaging& messaging = *services_.messaging;
    const std::size_t piece = std::clamp(kMaxRound / ranks_.size(), kSmallestPiece, kMaxPayload);
    const auto rounds_with = [&](std::size_t member) {
        return services_.job.is_local(ranks_[member])
                   ? 0
                   : divide_up(std::max(outgoing[member].size(), incoming[member].size()), piece);
    };
    std::size_t rounds = 0;
    for (int member = 0; member < size(); ++member) rounds = std::max(rounds, rounds_with(member));
    for (std::size_t round = 0; round < rounds + kRoundsAhead; ++round) {
        for (int distance = 1; distance < size(); ++distance) {
            const int to = (rank_ + distance) % size();
            if (round < rounds_with(to))
                messaging.send_to_member(id_, ranks_[to], signature.bits,
                                         piece_of(outgoing[to], round * piece, piece));
        }
        for (int distance = 1; round >= kRoundsAhead && distance < size(); ++distance) {
            const int from = (rank_ + size() - distance) % size();
            if (round - kRoundsAhead >= rounds_with(from)) continue;
            const std::span<std::byte> part = piece_of(incoming[from], (round - kRoundsAhead) * piece, piece);
            messaging.receive_from_member(messaging.receive_queue(id_, ranks_[from]), exchanged_);
            if (exchanged_.size != part.size())
                fail("rank {} sends {} bytes where {} are due", ranks_[from], exchanged_.size, part.size());
            copy_bytes(part.data(), exchanged_.bytes());
        }
    }
}

} // namespace yasmin::runtime
