#pragma once

#include "runtime/sync/courier.hpp"
#include "runtime/sync/reducer.hpp"
#include "runtime/sync/signature.hpp"

namespace yasmin::runtime {

/// The collectives among a group's leaders: its first member on each host. Each call returns what the
/// leaders' signatures add up to, and has no effect on its buffer unless that is agreed.
class Leaders {
public:
    /// `ranks` are in the job's numbering, and the caller is `ranks[own]`.
    Leaders(Services& services, Id group, std::vector<int> ranks, std::size_t own)
        : mail_(*services.mail),
          courier_(services, group),
          group_(group),
          ranks_(std::move(ranks)),
          own_(own) {}
    Leaders(const Leaders&) = delete;
    ~Leaders() { mail_.forget_group(group_); }

    /// Shares blocks of one size in log2(leaders) steps. With empty blocks it is a barrier.
    Signature all_gather(Signature signature, Bytes block);
    /// A leader's block in the last all_gather.
    const std::byte* block_of(std::size_t leader) const;

    Signature broadcast(Signature signature, std::span<std::byte> bytes, std::size_t root);
    Signature all_reduce(Signature signature, std::span<std::byte> values, const Reducer& reducer);

    /// Starts an all_gather with `signature` that it will never finish.
    void walk_out(Signature signature);

private:
    std::size_t count() const { return ranks_.size(); }
    void send(std::size_t leader, Signature signature, Bytes bytes);
    Mail::Letter receive(std::size_t leader);
    void reduce_own_slice(Signature signature, Bytes values, std::size_t slice, const Reducer& reducer);

    Mail& mail_;
    Courier courier_;
    const Id group_;
    const std::vector<int> ranks_;
    const std::size_t own_;
    std::vector<std::byte> blocks_; // the caller's own first, then those of the leaders after it
    std::size_t block_size_ = 0;
    std::vector<std::byte> slice_;
};

} // namespace yasmin::runtime
