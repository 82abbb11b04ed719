// PageProtocol as seen by a page's home. page_cache.cpp has the other side.
#include "runtime/coherence/page_protocol.hpp"

namespace yasmin::runtime {
namespace {

using Content = PageMessage::Content;

constexpr std::uint64_t bit_of(std::uint32_t host) { return std::uint64_t{1} << host % 64; }

} // namespace

void PageProtocol::enqueue(Request request) {
    if (++tickets_ == 0) ++tickets_;
    request.ticket = tickets_;
    waiting_.push_back(request);
}

void PageProtocol::offer(std::uint64_t page, std::uint32_t host) {
    if (table_[page].home != shape_.self || host == shape_.self) return;
    enqueue({host, PageMessage::Kind::offer, Access::write, {page}});
    serve_waiting({page});
}

void PageProtocol::take_back(std::uint32_t from, const PageMessage& message, Bytes contents) {
    table_.for_each_run(message.run, [&](Run run, Page& page) {
        const bool answers = message.kind == PageMessage::Kind::release;
        if ((answers && page.awaited == 0) || contents.empty() == (page.owner == from)) {
            fail("a page came back that was not out");
        }
        if (answers) --page.awaited;
        if (contents.empty()) return;
        const bool shared = message.access == Access::read;
        page.owner = kNobody;
        page.sharers = shared ? bit_of(from) : 0;
        page.access = shared ? Access::read : Access::write;
        actions_.install(run, slice(contents, message.run, run), page.access);
    });
}

void PageProtocol::serve_waiting(Run changed) {
    for (auto request = waiting_.begin(); request != waiting_.end();) {
        if (!request->run.overlaps(changed)) {
            ++request;
            continue;
        }
        // The parts that must wait keep the request's place in the queue. Those that finish may free
        // pages for later requests.
        const std::uint64_t first = std::min(changed.first, request->run.first);
        changed = {first, std::max(changed.end(), request->run.end()) - first};
        table_.for_each_run(request->run, [&](Run run, Page& page) {
            if (!advance(*request, run, page)) waiting_.insert(request, *request)->run = run;
        });
        request = waiting_.erase(request);
    }
}

/// Takes a request as far as it can go. True when it is answered.
bool PageProtocol::advance(const Request& request, Run run, Page& page) {
    if (page.serving != 0 && page.serving != request.ticket) return false;
    page.serving = request.ticket;
    if (page.awaited > 0 || recall_others(request, run, page)) return false;
    if (request.host == shape_.self) {
        grant_to_self(run, page);
    } else {
        page.contested = page.held_above(request.access == Access::write ? Access::none : Access::read);
        if (page.contested) return false;
        grant_to_other(request, run, page);
    }
    page.serving = 0;
    return true;
}

/// Recalls the copies at third hosts that stand in the way, and tells whether there were any.
bool PageProtocol::recall_others(const Request& request, Run run, Page& page) {
    const auto recall = [&](std::uint32_t host, Access keep) {
        actions_.send(host, {PageMessage::Kind::recall, keep, Content::none, run});
        ++page.awaited;
    };
    if (page.owner != kNobody && page.owner != request.host) {
        recall(page.owner, request.access == Access::write ? Access::none : Access::read);
    } else if (request.access == Access::write && page.sharers != 0) {
        for (std::uint32_t host = 0; host < shape_.hosts; ++host) {
            if ((page.sharers & bit_of(host)) && host != request.host && host != shape_.self)
                recall(host, Access::none);
        }
        // The requester's bit proves that it has a copy only where bits are not shared.
        page.sharers &= shape_.hosts <= kSharerBits && request.host != shape_.self ? bit_of(request.host) : 0;
    }
    return page.awaited > 0;
}

void PageProtocol::grant_to_self(Run run, Page& page) {
    page.access = page.sharers == 0 ? Access::write : Access::read;
    if (std::exchange(page.blank, false)) actions_.install(run, {}, page.access);
    page.asked = false;
}

void PageProtocol::grant_to_other(const Request& request, Run run, Page& page) {
    const bool asked = request.kind != PageMessage::Kind::offer;
    PageMessage grant{asked ? PageMessage::Kind::grant : PageMessage::Kind::offer, request.access,
                      Content::none, run};
    if (page.owner == request.host) { // an offer has crossed the request
        if (asked) actions_.send(request.host, grant);
        return;
    }
    const bool has_copy = request.kind == PageMessage::Kind::upgrade && (page.sharers & bit_of(request.host));
    if (!has_copy) grant.content = page.blank ? Content::zeroes : Content::bytes;
    const bool exclusive = request.access == Access::write;
    lower(run, page, exclusive ? Access::none : Access::read, request.host, grant);
    page.sharers = exclusive ? 0 : page.sharers | bit_of(request.host);
    if (exclusive) {
        page.owner = request.host;
        page.blank = false;
    }
}

} // namespace yasmin::runtime
