#include "runtime/collectives/group.hpp"

#include <algorithm>

#include "runtime/profile/probes.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/move_bytes.hpp"

namespace yasmin::runtime {
namespace {

using Call = Signature::Call;

// Up to this many bytes, each neighbour reduces everything rather than a slice.
constexpr std::size_t kMostReducedByAll = 8 << 10;
// Bounds the scratch memory of an all-gather among many members.
constexpr std::size_t kMostGatheredAtOnce = 4 << 20;
// How far sending runs ahead of receiving in a ring, so that no link waits for a round trip.
constexpr std::size_t kPiecesAhead = 3;

} // namespace

/// Shows, for the length of a collective call, that this rank is in it: for the world, on the board too.
class Group::Attendance {
public:
    Attendance(const Group& group, Signature signature)
        : profiled_(profile::Activity::collective, {group.id_}),
          group_(group.shown_),
          shown_(group.world_call_) {
        group_.step();
        if (shown_)
            show({shown_->load(std::memory_order_relaxed).number + 1U, true,
                  signature.call() == Call::finalize});
    }
    Attendance(const Attendance&) = delete;
    ~Attendance() {
        group_.step();
        if (shown_) show({shown_->load(std::memory_order_relaxed).number});
    }

private:
    void show(WorldCall call) { shown_->store(call, std::memory_order_relaxed); }

    const profile::Wait profiled_;
    const ShownGroup& group_;
    std::atomic<WorldCall>* shown_;
};

Group::Group(Services& services, Id id, std::vector<int> ranks)
    : services_(services),
      id_(id),
      ranks_(std::move(ranks)),
      rank_(member_with(services.job.rank)),
      hosts_(sort_by_host(services.job, ranks_)),
      own_host_(seat_of(rank_).first),
      neighbours_(services, id, job_ranks_of(hosts_[own_host_]), seat_of(rank_).second) {
    if (id == kWorldId) world_call_ = &services.server.control_block().world_call(services.job.local_rank());
    std::vector<int> leaders;
    for (const std::vector<int>& members : hosts_) {
        leaders.push_back(members.front());
        most_on_a_host_ = std::max(most_on_a_host_, members.size());
    }
    if (spans_hosts() && leads_host()) leaders_.emplace(services, id, job_ranks_of(leaders), own_host_);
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

std::pair<std::size_t, std::size_t> Group::seat_of(int member) const {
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

void Group::conclude(Signature verdict) {
    if (verdict.agreed()) return;
    if (verdict.call() == Call::mismatch) throw ApiError{SCI_ERR_MISMATCH};
    services_.server.end_job(AbortReason::for_abandoned_call(verdict.details()));
}

/// After the neighbours have met: the leader does its part, and hands them `result`. It takes part even if
/// they disagreed, so that the other hosts learn of it.
template <class Part>
Signature Group::across_hosts(Signature local, std::span<std::byte> result, const Part& leaders_part) {
    if (!spans_hosts() || local.call() == Call::abandoned) return local;
    if (leaders_) local = local.agreed() ? leaders_part() : leaders_->all_gather(local, {});
    return local.call() == Call::abandoned || local_size() == 1 ? local
                                                                : neighbours_.spread(0, local, result);
}

void Group::agree_on(Signature signature) {
    const Signature local = neighbours_.meet(signature);
    conclude(across_hosts(local, {}, [&] { return leaders_->all_gather(local, {}); }));
}

[[gnu::flatten]] void Group::barrier(Signature signature) {
    const Attendance attendance(*this, signature);
    agree_on(signature);
}

void Group::leave() {
    const Signature farewell = Signature::exactly(Call::finalize, services_.job.rank);
    neighbours_.arrive(farewell);
    if (leaders_) leaders_->leave(farewell);
}

void Group::broadcast(std::span<std::byte> bytes, int root) {
    const Signature signature =
        Signature::of(Call::broadcast, {bytes.size(), static_cast<std::uint64_t>(root)});
    const Attendance attendance(*this, signature);
    const auto location = seat_of(root);
    const bool from_here = location.first == own_host_;
    const auto first = bytes.first(std::min(bytes.size(), Neighbours::kMostBrought));
    const Signature local = neighbours_.meet(signature, root == rank_ ? first : Bytes());
    if (local.agreed() && from_here) {
        if (root != rank_)
            copy_bytes(first.data(), {neighbours_.brought_by(location.second, first.size()), first.size()});
        if (bytes.size() > first.size())
            neighbours_.spread(location.second, local, bytes.subspan(first.size()));
    }
    conclude(across_hosts(local, from_here ? bytes.first(0) : bytes,
                          [&] { return leaders_->broadcast(local, bytes, location.first); }));
}

void Group::gather_piece(Signature signature, Bytes mine, std::byte* all, std::size_t stride) {
    const std::size_t size = mine.size();
    const Signature local = neighbours_.meet(signature, mine);
    if (!spans_hosts()) {
        conclude(local);
        for (std::size_t member = 0; member < ranks_.size() && size > 0; ++member) {
            std::memmove(all + member * stride, neighbours_.brought_by(member, size), size);
        }
        return;
    }
    // A leader with neighbours collects the pieces in one place, to hand them over.
    const bool alone = local_size() == 1;
    scratch_.resize(alone ? 0 : ranks_.size() * size);
    conclude(across_hosts(local, scratch_, [&] {
        const Signature verdict =
            leaders_->all_gather(local, most_on_a_host_ == 1 ? mine : pack_brought(size));
        // The own host is first, since `mine` may lie anywhere in `all`.
        for (std::size_t step = 0; verdict.agreed() && step < hosts_.size(); ++step) {
            const std::size_t host = (own_host_ + step) % hosts_.size();
            for (std::size_t i = 0; i < hosts_[host].size(); ++i) {
                move_bytes(alone ? all + hosts_[host][i] * stride : scratch_.data() + hosts_[host][i] * size,
                           {leaders_->block_of(host) + i * size, size});
            }
        }
        return verdict;
    }));
    for (std::size_t member = 0; !alone && member < ranks_.size(); ++member) {
        copy_bytes(all + member * stride, {scratch_.data() + member * size, size});
    }
}

/// What the neighbours have brought, padded to the size that is the same on all hosts.
Bytes Group::pack_brought(std::size_t size) {
    packed_.resize(most_on_a_host_ * size);
    for (std::size_t i = 0; i < local_size(); ++i)
        copy_bytes(packed_.data() + i * size, {neighbours_.brought_by(i, size), size});
    return packed_;
}

/// Each host's blocks go round the leaders, from one's `all` into the next one's, with no padding.
void Group::gather_in_ring(Signature signature, Bytes mine, std::byte* all) {
    constexpr std::size_t kPiece = Neighbours::kMostBrought;
    const std::size_t size = mine.size(), pieces = divide_up(size, kPiece);
    const auto piece_of = [&](const std::vector<int>& members, std::size_t number) {
        const std::size_t start = number % pieces * kPiece;
        return std::span(all + members[number / pieces] * size + start, std::min(kPiece, size - start));
    };
    agree_on(signature);
    for (std::size_t number = 0; number < pieces; ++number) {
        neighbours_.meet(signature, mine.subspan(number * kPiece, piece_of(local_members(), number).size()));
        for (std::size_t i = 0; i < local_size(); ++i) {
            const std::span<std::byte> piece = piece_of(local_members(), i * pieces + number);
            move_bytes(piece.data(), {neighbours_.brought_by(i, piece.size()), piece.size()});
        }
    }
    for (std::size_t step = hosts_.size(); step > 1; --step) {
        const std::vector<int>& leaving = hosts_[(own_host_ + step) % hosts_.size()];
        const std::vector<int>& coming = hosts_[(own_host_ + step - 1) % hosts_.size()];
        for (std::size_t turn = 0; turn < std::max(leaving.size(), coming.size()) * pieces + kPiecesAhead;
             ++turn) {
            if (leaders_ && turn < leaving.size() * pieces)
                leaders_->pass_on(signature, piece_of(leaving, turn));
            if (turn < kPiecesAhead || turn - kPiecesAhead >= coming.size() * pieces) continue;
            const std::span<std::byte> piece = piece_of(coming, turn - kPiecesAhead);
            if (leaders_) leaders_->take_over(piece);
            neighbours_.spread(0, signature, piece);
        }
    }
}

void Group::all_gather(Bytes mine, std::byte* all, std::uint64_t purpose) {
    const Signature signature = Signature::of(Call::all_gather, {mine.size(), purpose});
    const Attendance attendance(*this, signature);
    if (spans_hosts() && mine.size() > Neighbours::kMostBrought) return gather_in_ring(signature, mine, all);
    const std::size_t piece =
        std::clamp<std::size_t>(kMostGatheredAtOnce / ranks_.size(), kCacheLine, Neighbours::kMostBrought);
    std::size_t done = 0;
    do {
        gather_piece(signature, mine.subspan(done, std::min(piece, mine.size() - done)), all + done,
                     mine.size());
    } while ((done += piece) < mine.size());
}

/// Leaves the host's result in `out`: in every member if the group has one host, else in the leader.
Signature Group::reduce_among_neighbours(Signature signature, Bytes in, std::byte* out,
                                         const Reducer& reducer) {
    const Signature local = neighbours_.meet(signature, in);
    if (!local.agreed() || in.empty()) return local;
    const auto fold = [&](std::byte* into, std::size_t start, std::size_t size) {
        move_bytes(into, {neighbours_.brought_by(0, in.size()) + start, size});
        for (std::size_t i = 1; i < local_size(); ++i) {
            reducer.combine(into, neighbours_.brought_by(i, in.size()) + start, size / reducer.width);
        }
    };
    const bool wants_result = !spans_hosts() || leads_host();
    if (local_size() <= 2 || in.size() * local_size() <= kMostReducedByAll) {
        if (wants_result) fold(out, 0, in.size());
        return local;
    }
    const std::size_t slice = divide_up(in.size() / reducer.width, local_size()) * reducer.width;
    const std::size_t start = std::min(neighbours_.own() * slice, in.size());
    scratch_.resize(slice);
    fold(scratch_.data(), start, std::min(slice, in.size() - start));
    neighbours_.meet(local, scratch_);
    for (std::size_t done = 0; wants_result && done < in.size(); done += slice) {
        copy_bytes(out + done,
                   {neighbours_.brought_by(done / slice, slice), std::min(slice, in.size() - done)});
    }
    return local;
}

[[gnu::flatten]] void Group::all_reduce(const void* in, void* out, std::size_t count, const Reducer& reducer,
                                        std::uint64_t purpose) {
    const Signature signature = Signature::of(Call::reduce, {count, reducer.identity, purpose});
    const Attendance attendance(*this, signature);
    const std::size_t total = count * reducer.width;
    std::size_t done = 0;
    do {
        const std::span result(static_cast<std::byte*>(out) + done,
                               std::min(Neighbours::kMostBrought, total - done));
        const Signature local = reduce_among_neighbours(
            signature, bytes_at(in, total).subspan(done, result.size()), result.data(), reducer);
        conclude(across_hosts(local, result, [&] { return leaders_->all_reduce(local, result, reducer); }));
    } while ((done += Neighbours::kMostBrought) < total);
}

void Group::agree(Signature signature, int code) {
    all_reduce(&code, &code, 1, reducer_for<int>(SCI_MIN), signature.bits);
    if (code != SCI_OK) throw ApiError{code};
}

} // namespace yasmin::runtime
