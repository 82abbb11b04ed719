#pragma once

#include "runtime/coherence/release/notice_log.hpp"
#include "runtime/collectives/signature.hpp"
#include "runtime/ipc/services.hpp"

namespace yasmin::runtime {

/// Carries write notices between the hosts of a group during its collectives, for the group's leader on one
/// of them. While nothing has been written to an SCI_RELEASE segment, each call is one comparison.
class NoticeExchange {
public:
    /// The signature of a letter that holds notices, which no call has.
    static constexpr std::uint64_t kSignature = 0;

    NoticeExchange(Services& services, Id group);

    /// Before the leaders exchange letters: has the host release, and fetches its news.
    void pick_up(Signature call) {
        if (news_.load() != 2 * at_server_total_ && waits_for_server(call)) collect();
    }
    /// Before each letter of the exchange.
    void send_ahead(Node leader) {
        if (log_.total() != common_total_) send(leader);
    }
    void take(const Messaging::GroupMessage& letter);
    /// After the exchange: has the host acquire.
    void deliver(Signature verdict) {
        if (log_.total() != common_total_ || log_.total() != at_server_total_) hand_in(verdict);
    }

private:
    /// A server that is asked to bring pages up to date may find that their home has gone on and left.
    static bool waits_for_server(Signature call) {
        using enum Signature::Call;
        return call.call() != finalize && call.call() != destroy_segment && call.agreed();
    }
    void collect();
    void send(Node leader);
    void hand_in(Signature verdict);

    Services& services_;
    const Id group_;
    const std::atomic<std::uint64_t>& news_;
    NoticeLog log_;
    VectorClock common_, at_server_; // what all leaders know, and what this host's server does
    std::uint64_t common_total_ = 0, at_server_total_ = 0;
    std::unique_ptr<std::byte[]> buffer_;
};

} // namespace yasmin::runtime
