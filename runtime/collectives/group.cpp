#include "runtime/collectives/group.hpp"

#include <algorithm>
#include <bit>

#include "runtime/collectives/collective_guard.hpp"
#include "runtime/collectives/disagreement.hpp"
#include "runtime/ipc/abort_reasons.hpp"
#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {
namespace {

using Call = Signature::Call;

// Up to this many bytes, each member on a host reduces everything rather than a slice.
constexpr std::size_t kMaxReducedByAll = 8 << 10;
// Bounds the scratch memory of an all-gather among many members.
constexpr std::size_t kMaxGatheredAtOnce = 4 << 20;
// How far sending runs ahead of receiving in a ring, so that no link waits for a round trip.
constexpr std::size_t kPiecesAhead = 3;

} // namespace

Group::Group(Services& services, Id id, std::vector<int> ranks)
    : services_(services),
      id_(id),
      ranks_(std::move(ranks)),
      rank_(member_with(services.job.rank)),
      hosts_(sort_by_host(services.job, ranks_)),
      own_host_(position_of(rank_).first),
      intra_host_(services, id, job_ranks_of(hosts_[own_host_]), position_of(rank_).second) {
    if (id == kWorldId) world_call_ = &services.server.control_block().world_call(services.job.local_rank());
    std::vector<int> leaders;
    for (const std::vector<int>& members : hosts_) {
        leaders.push_back(members.front());
        max_local_size_ = std::max(max_local_size_, members.size());
    }
    if (spans_hosts() && leads_host()) inter_host_.emplace(services, id, job_ranks_of(leaders), own_host_);
}

Group::~Group() {
    if (spans_hosts() && services_.messaging) services_.messaging->forget_group(id_);
}

Group::Hosts Group::sort_by_host(const Job& job, const std::vector<int>& ranks) {
    Hosts hosts;
    std::unordered_map<std::uint32_t, std::size_t> numbers;
    for (std::size_t member = 0; member < ranks.size(); ++member) {
        const auto [number, is_new] = numbers.try_emplace(job.locations[ranks[member]].host, hosts.size());
        if (is_new) hosts.emplace_back();
        hosts[number->second].push_back(static_cast<int>(member));
    }
    return hosts;
}

std::pair<std::size_t, std::size_t> Group::position_of(int member) const {
    const auto host_of = [&](int other) { return services_.job.locations[ranks_[other]].host; };
    const auto host = std::find_if(hosts_.begin(), hosts_.end(), [&](const std::vector<int>& members) {
        return host_of(members[0]) == host_of(member);
    });
    return {host - hosts_.begin(), std::lower_bound(host->begin(), host->end(), member) - host->begin()};
}

std::vector<int> Group::job_ranks_of(const std::vector<int>& members) const {
    std::vector<int> ranks(members.size());
    std::transform(members.begin(), members.end(), ranks.begin(), [&](int member) { return ranks_[member]; });
    return ranks;
}

int Group::member_with(int job_rank) const {
    const auto found = std::find(ranks_.begin(), ranks_.end(), job_rank);
    return found == ranks_.end() ? -1 : static_cast<int>(found - ranks_.begin());
}

void Group::abort_for_two_threads() const {
    services_.server.end_job(abort_for_mistake(CollectiveGuard::kTwoThreads));
}

void Group::check_outcome(Signature outcome) {
    if (!outcome.agreed()) throw Disagreement(*this, outcome);
}

/// After the intra-host barrier: the leader runs the inter-host step, and broadcasts `result` on its host. It
/// takes part even after a local mismatch, so that the other hosts learn of it.
template <class Step>
Signature Group::across_hosts(Signature local, std::span<std::byte> result, const Step& inter_host_step) {
    if (!spans_hosts() || local.call() == Call::abandoned) return local;
    if (inter_host_) {
        services_.server.note_barrier();
        local = local.agreed() ? inter_host_step() : inter_host_->all_gather(local, {});
    }
    return local.call() == Call::abandoned || local_size() == 1 ? local
                                                                : intra_host_.broadcast(0, local, result);
}

Signature Group::synchronise(Signature signature) {
    const Signature local = intra_host_.barrier(signature);
    const Signature outcome = across_hosts(local, {}, [&] { return inter_host_->all_gather(local, {}); });
    check_outcome(outcome);
    return outcome;
}

[[gnu::flatten]] Signature Group::barrier(Signature signature) {
    const CollectiveGuard guard(*this, signature);
    return synchronise(signature);
}

void Group::leave() {
    const Signature finalize = Signature::exactly(Call::finalize, services_.job.rank);
    intra_host_.arrive(finalize);
    if (inter_host_) inter_host_->leave(finalize);
}

void Group::broadcast(std::span<std::byte> bytes, int root) {
    const Signature signature =
        Signature::of(Call::broadcast, {bytes.size(), static_cast<std::uint64_t>(root)});
    const CollectiveGuard guard(*this, signature);
    const auto location = position_of(root);
    const bool from_here = location.first == own_host_;
    const auto first = bytes.first(std::min(bytes.size(), IntraHostCollectives::kMaxContribution));
    const Signature local = intra_host_.barrier(signature, root == rank_ ? first : Bytes());
    if (local.agreed() && from_here) {
        if (root != rank_)
            copy_bytes(first.data(),
                       {intra_host_.contribution_of(location.second, first.size()), first.size()});
        if (bytes.size() > first.size())
            intra_host_.broadcast(location.second, local, bytes.subspan(first.size()));
    }
    check_outcome(across_hosts(local, from_here ? bytes.first(0) : bytes,
                               [&] { return inter_host_->broadcast(local, bytes, location.first); }));
}

void Group::gather_piece(Signature signature, Bytes mine, std::byte* all, std::size_t stride) {
    const std::size_t size = mine.size();
    const Signature local = intra_host_.barrier(signature, mine);
    if (!spans_hosts()) {
        check_outcome(local);
        for (std::size_t member = 0; member < ranks_.size() && size > 0; ++member) {
            std::memmove(all + member * stride, intra_host_.contribution_of(member, size), size);
        }
        return;
    }
    // A leader that shares its host collects the pieces in one buffer, to broadcast them.
    const bool alone = local_size() == 1;
    scratch_.resize(alone ? 0 : ranks_.size() * size);
    check_outcome(across_hosts(local, scratch_, [&] {
        const Signature outcome =
            inter_host_->all_gather(local, max_local_size_ == 1 ? mine : pack_contributions(size));
        // The own host is first, since `mine` may lie anywhere in `all`.
        for (std::size_t step = 0; outcome.agreed() && step < hosts_.size(); ++step) {
            const std::size_t host = (own_host_ + step) % hosts_.size();
            for (std::size_t i = 0; i < hosts_[host].size(); ++i) {
                move_bytes(alone ? all + hosts_[host][i] * stride : scratch_.data() + hosts_[host][i] * size,
                           {inter_host_->block_of(host) + i * size, size});
            }
        }
        return outcome;
    }));
    for (std::size_t member = 0; !alone && member < ranks_.size(); ++member) {
        copy_bytes(all + member * stride, {scratch_.data() + member * size, size});
    }
}

/// The local members' contributions, padded to the size that is the same on all hosts.
Bytes Group::pack_contributions(std::size_t size) {
    packed_.resize(max_local_size_ * size);
    for (std::size_t i = 0; i < local_size(); ++i)
        copy_bytes(packed_.data() + i * size, {intra_host_.contribution_of(i, size), size});
    return packed_;
}

/// A pipelined ring all-gather: each host's blocks go round the leaders, from one's `all` into the next
/// one's, with no padding.
void Group::gather_in_ring(Signature signature, Bytes mine, std::byte* all) {
    constexpr std::size_t kPiece = IntraHostCollectives::kMaxContribution;
    const std::size_t size = mine.size(), pieces = divide_up(size, kPiece);
    const auto piece_of = [&](const std::vector<int>& members, std::size_t number) {
        const std::size_t start = number % pieces * kPiece;
        return std::span(all + members[number / pieces] * size + start, std::min(kPiece, size - start));
    };
    synchronise(signature);
    for (std::size_t number = 0; number < pieces; ++number) {
        intra_host_.barrier(signature,
                            mine.subspan(number * kPiece, piece_of(local_members(), number).size()));
        for (std::size_t i = 0; i < local_size(); ++i) {
            const std::span<std::byte> piece = piece_of(local_members(), i * pieces + number);
            move_bytes(piece.data(), {intra_host_.contribution_of(i, piece.size()), piece.size()});
        }
    }
    for (std::size_t step = hosts_.size(); step > 1; --step) {
        const std::vector<int>& outgoing = hosts_[(own_host_ + step) % hosts_.size()];
        const std::vector<int>& incoming = hosts_[(own_host_ + step - 1) % hosts_.size()];
        for (std::size_t round = 0;
             round < std::max(outgoing.size(), incoming.size()) * pieces + kPiecesAhead; ++round) {
            if (inter_host_ && round < outgoing.size() * pieces)
                inter_host_->send_to_next(signature, piece_of(outgoing, round));
            if (round < kPiecesAhead || round - kPiecesAhead >= incoming.size() * pieces) continue;
            const std::span<std::byte> piece = piece_of(incoming, round - kPiecesAhead);
            if (inter_host_) inter_host_->receive_from_previous(piece);
            intra_host_.broadcast(0, signature, piece);
        }
    }
}

void Group::all_gather(Bytes mine, std::byte* all, std::uint64_t purpose) {
    const Signature signature = Signature::of(Call::all_gather, {mine.size(), purpose});
    const CollectiveGuard guard(*this, signature);
    if (spans_hosts() && mine.size() > IntraHostCollectives::kMaxContribution)
        return gather_in_ring(signature, mine, all);
    const std::size_t piece = std::clamp<std::size_t>(kMaxGatheredAtOnce / ranks_.size(), kCacheLine,
                                                      IntraHostCollectives::kMaxContribution);
    std::size_t done = 0;
    do {
        gather_piece(signature, mine.subspan(done, std::min(piece, mine.size() - done)), all + done,
                     mine.size());
    } while ((done += piece) < mine.size());
}

/// Leaves the host's result in `out`: in every member if the group has one host, else in the leader.
Signature Group::reduce_within_host(Signature signature, Bytes in, std::byte* out, const Reducer& reducer) {
    const Signature local = intra_host_.barrier(signature, in);
    if (!local.agreed() || in.empty()) return local;
    const auto fold = [&](std::byte* into, std::size_t start, std::size_t size) {
        move_bytes(into, {intra_host_.contribution_of(0, in.size()) + start, size});
        for (std::size_t i = 1; i < local_size(); ++i) {
            reducer.combine(into, intra_host_.contribution_of(i, in.size()) + start, size / reducer.width);
        }
    };
    const bool wants_result = !spans_hosts() || leads_host();
    if (local_size() <= 2 || in.size() * local_size() <= kMaxReducedByAll) {
        if (wants_result) fold(out, 0, in.size());
        return local;
    }
    const std::size_t slice = divide_up(in.size() / reducer.width, local_size()) * reducer.width;
    const std::size_t start = std::min(intra_host_.own() * slice, in.size());
    scratch_.resize(slice);
    fold(scratch_.data(), start, std::min(slice, in.size() - start));
    intra_host_.barrier(local, scratch_);
    for (std::size_t done = 0; wants_result && done < in.size(); done += slice) {
        copy_bytes(out + done,
                   {intra_host_.contribution_of(done / slice, slice), std::min(slice, in.size() - done)});
    }
    return local;
}

[[gnu::flatten]] void Group::all_reduce(const void* in, void* out, std::size_t count, const Reducer& reducer,
                                        std::uint64_t purpose) {
    const Signature signature = Signature::of(Call::reduce, {count, reducer.identity, purpose});
    const CollectiveGuard guard(*this, signature);
    const std::size_t total = count * reducer.width;
    std::size_t done = 0;
    do {
        const std::span result(static_cast<std::byte*>(out) + done,
                               std::min(IntraHostCollectives::kMaxContribution, total - done));
        const Signature local = reduce_within_host(
            signature, bytes_at(in, total).subspan(done, result.size()), result.data(), reducer);
        check_outcome(
            across_hosts(local, result, [&] { return inter_host_->all_reduce(local, result, reducer); }));
    } while ((done += IntraHostCollectives::kMaxContribution) < total);
}

std::string Group::broadcast_text(std::string text, int root) {
    std::size_t length = text.size();
    broadcast(std::as_writable_bytes(std::span(&length, 1)), root);
    text.resize(length);
    broadcast(std::as_writable_bytes(std::span(text)), root);
    return text;
}

void Group::agree(Signature signature, const ApiError& outcome) {
    int first_failed = outcome.code == SCI_OK ? size() : rank_;
    all_reduce(&first_failed, &first_failed, 1, reducer_for<int>(SCI_MIN), signature.bits);
    if (first_failed == size()) return;
    int code = outcome.code;
    broadcast(std::as_writable_bytes(std::span(&code, 1)), first_failed);
    throw ApiError(code, broadcast_text(outcome.text, first_failed));
}

} // namespace yasmin::runtime
