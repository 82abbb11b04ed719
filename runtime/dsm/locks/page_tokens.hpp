#pragma once

#include <set>

#include "runtime/dsm/locks/lock_memory.hpp"
#include "runtime/dsm/locks/page_token.hpp"
#include "runtime/dsm/locks/token_directory.hpp"

namespace yasmin::runtime {

/// Requests and gives up this host's page tokens, which move many locks with one message. Nothing depends on
/// a request's success, as each lock can still be requested by itself.
class PageTokens {
public:
    PageTokens(Host self, LockMemory& memory, TokenDirectory::Send send)
        : self_(self), memory_(memory), send_(std::move(send)) {}

    static LockWord word_at(HostedSegment& segment, std::uint64_t offset) {
        return {
            segment.memory.lock_words()[offset / SegmentPlan::kLockSize], true, {segment.plan.id, offset}};
    }
    PageToken token_of(HostedSegment& segment, std::uint64_t page) const {
        return PageToken::of(segment.memory.page_tokens(), segment.plan, page * page_size(), self_);
    }

    /// Requests those that are neither here nor requested, and returns how many that is.
    std::uint64_t request(HostedSegment& segment, Run pages);
    bool is_any_requested(Id segment, Run pages) const {
        return requested_.lower_bound({segment, pages.first}) !=
               requested_.lower_bound({segment, pages.end()});
    }

    void take(HostedSegment& segment, const msg::PageTokenRevoke& revoke);
    void take(HostedSegment& segment, const msg::PageTokenGrant& grant, Bytes excepted);
    void forget(Id segment) { erase_places(requested_, segment); }

private:
    void for_each_known_lock(HostedSegment& segment, Run pages, FunctionRef<void(const LockWord&)> visit);

    const Host self_;
    LockMemory& memory_;
    const TokenDirectory::Send send_;
    std::set<Place> requested_; // with pages in place of offsets
};

} // namespace yasmin::runtime
