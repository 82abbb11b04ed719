#pragma once

#include "runtime/collectives/notice_exchange.hpp"
#include "runtime/collectives/reducer.hpp"
#include "runtime/collectives/signature.hpp"

namespace yasmin::runtime {

/// The collectives among a group's leaders: its first member on each host. Each call returns the leaders'
/// merged signature, and has no effect on its buffer unless that is agreed.
class InterHostCollectives {
public:
    /// `ranks` are in the job's numbering, and the caller is `ranks[own]`.
    InterHostCollectives(Services& services, Id group, std::vector<int> ranks, std::size_t own)
        : messaging_(*services.messaging),
          notice_exchange_(services, group),
          group_(group),
          ranks_(std::move(ranks)),
          own_(own),
          receive_queues_(count()) {}
    InterHostCollectives(const InterHostCollectives&) = delete;

    /// Bruck's all-gather, in log2(leaders) steps. With empty blocks it is a dissemination barrier.
    Signature all_gather(Signature signature, Bytes block);
    /// A leader's block in the last all_gather, until the next call. The caller's own is not a copy.
    const std::byte* block_of(std::size_t leader);

    Signature broadcast(Signature signature, std::span<std::byte> bytes, std::size_t root);
    /// An all-gather of short vectors; for long ones, a reduce-scatter and then an all-gather.
    Signature all_reduce(Signature signature, std::span<std::byte> values, const Reducer& reducer);

    /// For a call that is agreed already: sends to the next leader in a ring, and receives from the one
    /// before.
    void send_to_next(Signature signature, Bytes bytes) { send(after(1), signature, bytes); }
    void receive_from_previous(std::span<std::byte> bytes) {
        copy_bytes(bytes.data(), receive_exactly(before(1), bytes.size()));
    }

    /// Starts an all_gather with `signature` that it will never finish.
    void leave(Signature signature);

private:
    std::size_t count() const { return ranks_.size(); }
    /// The leader at this distance, which is at most `count`, around the ring.
    std::size_t after(std::size_t distance) const {
        return own_ + distance < count() ? own_ + distance : own_ + distance - count();
    }
    std::size_t before(std::size_t distance) const { return after(count() - distance); }
    std::size_t distance_to(std::size_t leader) const {
        return leader >= own_ ? leader - own_ : leader + count() - own_;
    }

    void send(std::size_t leader, Signature signature, Bytes bytes) {
        messaging_.send_to_member(group_, ranks_[leader], signature.bits, bytes);
    }
    /// Into `received_`.
    void receive(std::size_t leader);
    Bytes receive_exactly(std::size_t leader, std::size_t size);
    template <class Outgoing, class Arrived>
    Signature disseminate(Signature signature, const Outgoing& outgoing, const Arrived& arrived);
    std::byte* other_block(std::size_t distance);
    void reduce_own_slice(Signature signature, Bytes values, std::size_t slice, const Reducer& reducer);

    Messaging& messaging_;
    NoticeExchange notice_exchange_;
    const Id group_;
    const std::vector<int> ranks_;
    const std::size_t own_;
    std::vector<Messaging::ReceiveQueue*> receive_queues_; // by leader; null until first needed
    Messaging::GroupMessage received_, root_message_;
    Bytes own_block_;
    /// The blocks that are forwarded: the caller's own, then those of the leaders after it. The rest stay in
    /// the last message.
    std::vector<std::byte> blocks_;
    std::vector<std::byte> slice_;
};

} // namespace yasmin::runtime
