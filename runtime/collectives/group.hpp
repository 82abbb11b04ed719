#pragma once

#include <optional>

#include "runtime/collectives/leaders.hpp"
#include "runtime/collectives/neighbours.hpp"
#include "runtime/support/debug_state.hpp"

namespace yasmin::runtime {

/// Some ranks in some order, and their collectives, which work within each host first. All of them
/// synchronise the members, and throw the same ApiError in all if they disagree.
class Group {
public:
    /// `ranks` are in the job's numbering, and include the caller.
    Group(Services& services, Id id, std::vector<int> ranks);

    Id id() const { return id_; }
    int rank() const { return rank_; }
    int size() const { return static_cast<int>(ranks_.size()); }
    const std::vector<int>& job_ranks() const { return ranks_; }
    /// The member that has this rank in the job, or -1.
    int member_with(int job_rank) const;
    /// How many members share the caller's host, itself included.
    std::size_t local_size() const { return neighbours_.count(); }
    const std::vector<int>& local_members() const { return hosts_[own_host_]; }
    std::size_t host_count() const { return hosts_.size(); }
    bool leads_host() const { return neighbours_.own() == 0; }
    bool spans_hosts() const { return hosts_.size() > 1; }

    void barrier(Signature signature = Signature::exactly(Signature::Call::barrier));
    void broadcast(std::span<std::byte> bytes, int root);
    void all_gather(Bytes mine, std::byte* all, std::uint64_t purpose = 0);
    /// `in` may be `out`. The result is the same in all members, to the bit.
    void all_reduce(const void* in, void* out, std::size_t count, const Reducer& reducer,
                    std::uint64_t purpose = 0);

    /// Collective: throws the same ApiError in all members if any gives a code other than 0, or if their
    /// signatures differ.
    void agree(Signature signature, int code);

    /// Makes any further collective call by the other members end the job, with a message.
    void leave();

    template <class Plain>
    std::vector<Plain> gather_values(const Plain& mine, std::uint64_t purpose = 0) {
        std::vector<Plain> all(size());
        all_gather(bytes_of(mine), reinterpret_cast<std::byte*>(all.data()), purpose);
        return all;
    }

private:
    class Attendance;

    /// Members by host. Hosts are in the order of their first members.
    using Hosts = std::vector<std::vector<int>>;

    static Hosts sort_by_host(const Job& job, const std::vector<int>& ranks);
    std::pair<std::size_t, std::size_t> seat_of(int member) const;
    std::vector<int> job_ranks_of(const std::vector<int>& members) const;

    template <class Part>
    Signature across_hosts(Signature local, std::span<std::byte> result, const Part& leaders_part);
    void agree_on(Signature signature);
    Bytes pack_brought(std::size_t size);
    void gather_in_ring(Signature signature, Bytes mine, std::byte* all);
    void gather_piece(Signature signature, Bytes mine, std::byte* all, std::size_t stride);
    Signature reduce_among_neighbours(Signature signature, Bytes in, std::byte* out, const Reducer& reducer);
    void conclude(Signature verdict);

    Services& services_;
    const Id id_;
    const ShownGroup shown_{id_};
    const std::vector<int> ranks_;
    const int rank_;
    const Hosts hosts_;
    const std::size_t own_host_;
    std::size_t most_on_a_host_ = 0;
    Neighbours neighbours_;
    std::optional<Leaders> leaders_;
    std::vector<std::byte> scratch_, packed_;
    std::atomic<WorldCall>* world_call_ = nullptr;
};

} // namespace yasmin::runtime
