#pragma once

#include <optional>

#include "runtime/collectives/inter_host.hpp"
#include "runtime/collectives/intra_host.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/debug_state.hpp"

namespace yasmin::runtime {

/// An ordered set of ranks and its hierarchical collectives: within each host, then among one leader for
/// each. All of them synchronise the members, and throw a Disagreement if their calls do not match.
class Group {
public:
    /// `ranks` are in the job's numbering, and include the caller.
    Group(Services& services, Id id, std::vector<int> ranks);
    Group(const Group&) = delete;
    ~Group();

    Id id() const { return id_; }
    int rank() const { return rank_; }
    int size() const { return size_; }
    const std::vector<int>& job_ranks() const { return ranks_; }
    /// The member that has this rank in the job, or -1.
    int member_with(int job_rank) const;
    /// How many members share the caller's host, itself included.
    std::size_t local_size() const { return intra_host_.count(); }
    const std::vector<int>& local_members() const { return hosts_[own_host_]; }
    std::size_t host_count() const { return hosts_.size(); }
    bool leads_host() const { return intra_host_.own() == 0; }
    bool spans_hosts() const { return spans_hosts_; }

    /// Returns the members' merged signature.
    Signature barrier(Signature signature = Signature::exactly(Signature::Call::barrier));
    void broadcast(std::span<std::byte> bytes, int root);
    void all_gather(Bytes mine, std::byte* all, std::uint64_t purpose = 0);
    /// `in` may be `out`. The result is the same in all members, to the bit.
    void all_reduce(const void* in, void* out, std::size_t count, const Reducer& reducer,
                    std::uint64_t purpose = 0);

    /// The blocks follow each other in the order of the members, and the buffers do not overlap.
    void all_to_all(const std::byte* send, std::byte* receive, std::size_t bytes_each);
    /// All throw an ApiError if a member expects another size than it is sent.
    void all_to_all(const std::byte* send, std::span<const std::size_t> send_sizes, std::byte* receive,
                    std::span<const std::size_t> receive_sizes);
    /// Whether that takes no more messages than a barrier. If so, all blocks together fit kMaxSmallAllToAll.
    bool is_small_all_to_all(std::size_t bytes_each) const;
    static constexpr std::size_t kMaxSmallAllToAll = 32 << 10;

    std::string broadcast_text(std::string text, int root);

    /// Collective. If any member's outcome has a code other than 0, all throw that of the first such member.
    void agree(Signature signature, const ApiError& outcome);

    /// Makes any further collective call by the other members end the job, with a message.
    void leave();

    template <class Plain>
    std::vector<Plain> gather_values(const Plain& mine, std::uint64_t purpose = 0) {
        std::vector<Plain> all(size());
        all_gather(bytes_of(mine), reinterpret_cast<std::byte*>(all.data()), purpose);
        return all;
    }

private:
    class CollectiveGuard;

    /// Members by host. Hosts are in the order of their first members.
    using Hosts = std::vector<std::vector<int>>;

    static Hosts sort_by_host(const Job& job, const std::vector<int>& ranks);
    /// The member's host, and its index among that host's members.
    std::pair<std::size_t, std::size_t> position_of(int member) const;
    std::vector<int> job_ranks_of(const std::vector<int>& members) const;

    template <class Step>
    Signature across_hosts(Signature local, std::span<std::byte> result, const Step& inter_host_step);
    Signature synchronise(Signature signature);
    Bytes pack_contributions(std::size_t size);
    void gather_in_ring(Signature signature, Bytes mine, std::byte* all);
    void gather_piece(Signature signature, Bytes mine, std::byte* all, std::size_t stride);
    Signature reduce_within_host(Signature signature, Bytes in, std::byte* out, const Reducer& reducer);
    void refuse_sizes(std::span<const std::size_t> send_sizes, std::span<const std::size_t> receive_sizes);
    void exchange(Signature signature, std::span<const Bytes> outgoing,
                  std::span<const std::span<std::byte>> incoming, std::size_t largest_on_host);
    void exchange_between_hosts(Signature signature, std::span<const Bytes> outgoing,
                                std::span<const std::span<std::byte>> incoming);
    void check_outcome(Signature outcome);
    [[noreturn, gnu::cold, gnu::noinline]] void abort_for_two_threads() const;

    Services& services_;
    const Id id_;
    const DebugGroup debug_group_{id_};
    const std::vector<int> ranks_;
    const int rank_, size_ = static_cast<int>(ranks_.size());
    const Hosts hosts_;
    const bool spans_hosts_ = hosts_.size() > 1;
    const std::size_t own_host_;
    std::size_t max_local_size_ = 0;
    IntraHostCollectives intra_host_;
    std::optional<InterHostCollectives> inter_host_;
    std::vector<std::byte> scratch_, packed_;
    Messaging::GroupMessage exchanged_;
    std::atomic<WorldCall>* world_call_ = nullptr;
};

} // namespace yasmin::runtime
