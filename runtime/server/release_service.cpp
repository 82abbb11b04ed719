#include "runtime/server/release_service.hpp"

namespace yasmin::runtime {

ReleaseService::ReleaseService(Post& post, std::uint32_t hosts, ControlBlock& control_block, Serve serve)
    : post_(post),
      hosts_(hosts),
      serve_(std::move(serve)),
      host_(
          {post.own_host(), hosts, cache_limit_in_pages() / 2},
          [&post](std::uint32_t host, const Message& message, Bytes payload) {
              post.send(host, message, payload);
              post.flush_if_full();
          },
          control_block.release_news) {}

void ReleaseService::receive(Node from, const Message& message, Bytes payload) {
    if (message.kind == kRelease) return host_.receive(post_.host_of(from), message, payload);
    in_turn(payload, [this, from, message](Bytes kept) { take_in_turn(from, message, kept); });
}

void ReleaseService::take_in_turn(Node from, const Message& message, Bytes payload) {
    if (message.kind == kRelay) return pass_on(from, payload);
    if (message.kind == kCollectNotices) return collect_notices(from, message.token, payload);
    host_.acquire(notices_in(payload, hosts_));
    in_turn({}, [this, from, token = message.token](Bytes) { post_.answer(from, token, 0); });
}

void ReleaseService::pass_on(Node from, Bytes envelope) {
    Bytes payload = envelope;
    const auto relay = take<Relay>(payload);
    if (relay.host >= hosts_ || !post_.is_rank(relay.rank)) fail("node {} sent a malformed request", from);
    if (relay.host != post_.own_host()) {
        host_.release();
        host_.tell(relay.host);
        host_.send_in_order(relay.host, {.kind = kRelay}, envelope);
    } else if (relay.message.kind == kAnswer) {
        post_.answer(relay.rank, relay.message.token, relay.message.place.segment);
    } else {
        serve_(relay.rank, relay.message, payload);
    }
}

void ReleaseService::answer(Node rank, std::uint64_t token, std::uint64_t result) {
    pass_on(rank,
            bytes_of(Relay{post_.host_of(rank), rank, {.kind = kAnswer, .place = {result}, .token = token}}));
}

void ReleaseService::collect_notices(Node rank, std::uint64_t token, Bytes clock) {
    VectorClock known(hosts_);
    for (std::uint64_t& number : known) number = take<std::uint64_t>(clock);
    host_.release();
    host_.collect_notices(known, [this, rank, token](const Notices& news) {
        const Bytes bytes = std::as_bytes(std::span(news));
        copy_bytes(post_.answer(rank, token, 0, 0, bytes.size()), bytes);
    });
}

void ReleaseService::take_atomic(HostedSegment& segment, Node rank, const Message& request, Bytes payload) {
    const AtomicRequest next{&segment, rank, request.token, request.place.offset, take<Atomic>(payload)};
    const std::uint32_t width = next.atomic.width;
    if (!segment.released() || (width != 4 && width != 8) || next.offset % width != 0 ||
        next.offset >= segment.plan().layout.size) {
        fail("rank {} reaches for a word outside any segment", rank);
    }
    if (!try_atomic(next)) atomics_.push_back(next);
}

bool ReleaseService::try_atomic(const AtomicRequest& request) {
    ReleaseProtocol& pages = *request.segment->released();
    const std::uint64_t page = request.offset / page_size();
    if (!pages.pin(page)) return false;
    std::byte* word = pages.word_at(request.offset);
    const std::uint64_t before = request.atomic.apply(word);
    if (Atomic{Atomic::Op::load, request.atomic.width}.apply(word) != before) pages.note_changed(page);
    answer(request.rank, request.token, before);
    return true;
}

void ReleaseService::forget(const HostedSegment& segment) {
    atomics_.remove_if([&](const AtomicRequest& request) { return request.segment == &segment; });
}

void ReleaseService::follow_up() {
    host_.proceed();
    atomics_.remove_if([&](const AtomicRequest& request) { return try_atomic(request); });
}

} // namespace yasmin::runtime
