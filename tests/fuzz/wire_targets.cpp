// The runtime's formats between hosts, each alone.
#include <algorithm>

#include "base/handshake.hpp"
#include "base/wire.hpp"
#include "runtime/dsm/release/diff.hpp"
#include "runtime/dsm/release/notice_log.hpp"
#include "runtime/transport/packets/rma_engine.hpp"
#include "runtime/transport/tcp/greeting.hpp"
#include "runtime/transport/tcp/host_address.hpp"
#include "tests/fuzz/runtime_input.hpp"

namespace yasmin::fuzz {
namespace {

using namespace runtime;
using namespace transport;

/// Bytes between two guards.
class Guarded {
public:
    explicit Guarded(std::size_t size) : all_(size + 2 * kGuard, kMark) {}
    ~Guarded() {
        for (std::size_t i = 0; i < kGuard; ++i) FUZZ_CHECK(all_[i] == kMark && all_.rbegin()[i] == kMark);
    }
    std::span<std::byte> inside() { return std::span(all_).subspan(kGuard, all_.size() - 2 * kGuard); }

private:
    static constexpr std::size_t kGuard = 64;
    static constexpr std::byte kMark{0xa5};
    std::vector<std::byte> all_;
};

struct Listener : Receiver {
    void receive(Node, const Message& message, Bytes payload) override {
        FUZZ_CHECK(message.size == payload.size());
    }
    void lost(Node, std::string_view) override {}
};

void take_packet(RmaEngine& engine, Input& input) {
    PacketHeader header{.flags = input.byte(),
                        .reorder_limit = input.byte(),
                        .number = input.number(),
                        .received = input.number()};
    Message message = message_from(input);
    const std::string payload = payload_from(input, 16);
    message.size = payload.size();
    std::string body = std::string(reinterpret_cast<const char*>(&message), sizeof message) + payload;
    if (header.flags & PacketHeader::kTimed) body += input.piece();
    header.size = body.size();
    std::byte* const place =
        header.flags & PacketHeader::kSingle ? engine.destination(header, message) : nullptr;
    if (!place) return engine.receive_packet(header, bytes_in(body));
    copy_bytes(place, bytes_in(payload));
    engine.receive_in_place(header, message);
}

} // namespace

/// All that a process reads before it has an authenticated link: the hosts' records, and an outsider's side
/// of the handshake.
void handshake(std::string_view bytes) {
    Input input(bytes);
    const int choice = input.byte() % 3;
    if (choice == 2) {
        for (const AddressTable::Host& host : wire::decode<AddressTable>(input.rest()).hosts)
            tcp::paths_between("eth0 10.0.0.1\n", host.address);
        return;
    }
    Handshake side = choice == 0
                         ? Handshake(Handshake::Role::responder,
                                     {.secret = "secret", .peer_identity_size = sizeof(tcp::Greeting)})
                         : Handshake(Handshake::Role::initiator, {.secret = "secret"});
    for (std::string_view piece; (piece = input.take(side.wanted())).size() == side.wanted();) {
        if (!side.step(piece)) fail("refused");
        FUZZ_CHECK(side.wanted() > 0);
    }
}

/// Packets in any order, for a stream that has requests of its own in flight.
void packets(std::string_view bytes) {
    Guarded segment(256), replies(48);
    const Exposed exposed{{1, segment.inside()}};
    BufferPool pool;
    Listener listener;
    RmaEngine engine(1, pool, exposed, listener);
    Pending pending = 0;
    for (Input input(bytes); !input.empty();) {
        switch (input.byte() % 8) {
            case 0: engine.get({}, replies.inside().last(16 * (input.byte() % 3 + 1)), &pending); break;
            case 1: engine.atomic({}, {}, replies.inside().data(), &pending); break;
            case 2: engine.stream.next_outgoing(); break;
            case 3: engine.stream.retransmit(nullptr); break;
            default: take_packet(engine, input);
        }
        FUZZ_CHECK(pending == engine.replies_outstanding());
    }
}

void diffs(std::string_view bytes) {
    constexpr std::size_t kPage = 8192;
    Guarded page(kPage), copy(kPage), diff(longest_diff(kPage));
    apply_diff(bytes_in(bytes), page.inside());
    apply_diff(diff.inside().first(make_diff(page.inside(), copy.inside().data(), diff.inside().data())),
               copy.inside());
    FUZZ_CHECK(std::memcmp(page.inside().data(), copy.inside().data(), kPage) == 0);
}

void notices(std::string_view bytes) {
    constexpr std::size_t kHosts = 3, kMost = 12;
    NoticeLog log(kHosts, kMost);
    for (Input input(bytes); !input.empty();) {
        const Notices newer = log.learn(notices_in(bytes_in(payload_from(input, 10)), kHosts));
        for (const Notice& notice : newer) FUZZ_CHECK(notice.number <= log.clock()[notice.writer]);
        FUZZ_CHECK(log.size() <= kMost && log.since(log.clock()).empty());
        FUZZ_CHECK(log.since(VectorClock(kHosts)).size() == log.size());
    }
}

} // namespace yasmin::fuzz
