#include "runtime/dsm/wire.hpp"

namespace yasmin::runtime::msg {

std::string describe(const Message& message) {
    std::string text = fmt::format("kind {}", message.kind);
    dispatch<Collective, Reply, ReadMemory, WriteMemory, UseHeap, AwaitSignal, CancelAwait, Signal, Ping,
             PageRequest, ForwardedRequest, PageGrant, Invalidate, InvalidateAck, Writeback, CopyDropped,
             TokenRequest, TokenWithdraw, TokenGrant, TokenRefusal, TokenRevoke, CancelRevoke, TokenReturn,
             TokenInUse, TokenEvict, TokenRestore, PageTokenRequest, PageTokenRevoke, PageTokenReturn,
             PageTokenGrant, TurnRequest, TurnGrant, Synchronise, CollectNotices, ApplyNotices, ApplyAtomic,
             Fetch, ForwardedFetch, PageCopy, HomeTransfer, CopyPush, Diffs, DiffsAck, WriteNotices,
             HolderQuery, HolderReply, Retire, HostRetired, RetireAck, Reclaim, ReclaimAck, Posts,
             PostCredit>(message, [&](const auto& body) {
        text = body.kKind.name;
        if constexpr (requires { body.pages; }) {
            const Run run = body.pages.run();
            text += fmt::format(", segment {:x} pages {}+{}", body.pages.segment, run.first, run.count);
        }
        if constexpr (requires { body.place; })
            text += fmt::format(", segment {:x} offset {}", body.place.segment, body.place.offset);
        if constexpr (requires { body.access; }) text += fmt::format(", for {}", name_of(body.access));
        if constexpr (requires { body.requester; }) {
            if (body.requester != kNoHost) text += fmt::format(", by host {}", body.requester);
        }
        if constexpr (requires { body.keep; }) text += fmt::format(", keep {}", name_of(body.keep));
        if constexpr (requires { body.kept; }) text += fmt::format(", kept {}", name_of(body.kept));
        if constexpr (requires { body.id; }) text += fmt::format(", request {}", body.id);
    });
    return message.size == 0 ? text : fmt::format("{}, {} bytes", text, message.size);
}

} // namespace yasmin::runtime::msg
