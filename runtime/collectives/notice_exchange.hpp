#pragma once

#include "runtime/collectives/signature.hpp"
#include "runtime/dsm/release/barrier_notices.hpp"
#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// Makes a group's collective calls a release and an acquire, for the group's leader on one host: sends and
/// receives what BarrierNotices calls for.
class NoticeExchange {
public:
    /// The signature of a message that holds notices, which no call has.
    static constexpr std::uint64_t kSignature = 0;

    NoticeExchange(Services& services, Id group)
        : services_(services),
          group_(group),
          epoch_(services.server.control_block().write_epoch),
          notices_(services.job.hosts) {}

    /// Before the leaders exchange messages.
    void on_release(Signature call) {
        if (notices_.must_collect(epoch_) && waits_for_server(call)) collect();
    }
    /// Before each message of the exchange.
    void send_ahead(Node leader) {
        if (notices_.has_any_for_leaders()) send(leader);
    }
    void take(const Messaging::GroupMessage& message) { notices_.take_from_leader(message.bytes()); }
    /// After the exchange.
    void on_acquire(Signature outcome) {
        if (notices_.has_any_for_leaders() || notices_.has_any_for_server()) apply(outcome);
    }

private:
    /// A server that is asked to bring pages up to date may find that their home has gone on and left.
    static bool waits_for_server(Signature call) {
        using enum Signature::Call;
        return call.call() != finalize && call.call() != destroy_segment && call.agreed();
    }
    void collect();
    void send(Node leader);
    void apply(Signature outcome);

    Services& services_;
    const Id group_;
    const WriteEpoch& epoch_;
    BarrierNotices notices_;
    std::unique_ptr<std::byte[]> buffer_;
};

} // namespace yasmin::runtime
