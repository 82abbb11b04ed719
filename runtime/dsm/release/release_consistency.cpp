// Turns messages and the engine's calls into those of ReleaseHost and ReleasePages.
#include "runtime/dsm/consistency.hpp"
#include "runtime/dsm/release/release_pages.hpp"
#include "runtime/transport/atomic.hpp"

namespace yasmin::runtime {
namespace {

class ReleaseConsistency final : public Consistency {
public:
    explicit ReleaseConsistency(Context context)
        : outbox_(context.outbox),
          topology_(outbox_.topology()),
          events_(context.events),
          serve_(std::move(context.serve)),
          host_(outbox_, context.most_adopted, context.epoch) {}

    std::unique_ptr<Pages> open(const Pages::Context& context) override {
        return std::make_unique<ReleasePages>(context, host_);
    }

    void on_release() override { host_.release(); }

    void send(Host to, const Message& message, Bytes payload, bool pass_on) override {
        if (pass_on) host_.send_notices(to);
        host_.send_in_order(to, message, payload);
    }

    void reply(Node rank, const msg::Reply& reply) override {
        route({topology_.host_of(rank), rank}, bytes_of(message_of(reply)));
    }

    bool receive(Node from, const Message& message, Bytes payload) override {
        using namespace msg;
        if (dispatch<Synchronise, CollectNotices, ApplyNotices>(message, [&](const auto& body) {
                on_acquire(payload, [this, from, body](Bytes kept) { serve(from, body, kept); });
            })) {
            return true;
        }
        if (topology_.is_rank(from))
            return dispatch<ApplyAtomic>(message, [&](const auto& body) { serve(from, body, payload); });
        return dispatch<Diffs, DiffsAck, WriteNotices, CopyPush>(
            message, [&](const auto& body) { take_from(topology_.host_of(from), body, payload); });
    }

    bool proceed() override { return host_.proceed(); }

private:
    bool is_current() const override { return host_.is_current(); }
    void defer(std::function<void()> task) override { host_.defer(std::move(task)); }

    void take_from(Host from, const msg::Diffs& diffs, Bytes payload) {
        host_.take_diffs(from, diffs.batch, payload);
        events_.on_arrival(0, {0, divide_up(payload.size(), page_size())}, payload.size());
    }
    void take_from(Host from, const msg::DiffsAck& ack, Bytes) { host_.take_ack(from, ack.batch); }
    void take_from(Host from, const msg::WriteNotices&, Bytes payload) {
        events_.on_arrival(0, {0, 0}, payload.size());
        on_acquire(payload,
                   [this, from](Bytes kept) { host_.acquire(from, notices_in(kept, topology_.hosts)); });
    }
    /// It is as good as a fetched copy only if its sender knew of every write that is known here.
    void take_from(Host from, const msg::CopyPush& push, Bytes payload) {
        on_acquire(payload, [this, from, push](Bytes kept) {
            ReleasePages* const pages = host_.find(push.pages.segment);
            if (pages && host_.is_known_in(push.epoch)) pages->receive(from, message_of(push), kept);
        });
    }

    void serve(Node from, const msg::Synchronise& envelope, Bytes contents) {
        if (envelope.host >= topology_.hosts || !topology_.is_rank(envelope.rank))
            fail("node {} sent a malformed request", from);
        route(envelope, contents);
    }

    void route(const msg::Synchronise& envelope, Bytes contents) {
        if (envelope.host != topology_.self) {
            host_.release();
            return send(envelope.host, message_of(envelope), contents, true);
        }
        const auto message = take<Message>(contents);
        if (!msg::dispatch<msg::Reply>(message,
                                       [&](const auto& reply) { outbox_.reply(envelope.rank, reply); }))
            serve_(envelope.rank, message, contents);
    }

    void serve(Node rank, const msg::CollectNotices& request, Bytes clock) {
        VectorClock known(topology_.hosts);
        for (std::uint64_t& number : known) number = take<std::uint64_t>(clock);
        host_.release();
        host_.collect_notices(known, [this, rank, id = request.id](const Notices& notices) {
            const Bytes bytes = std::as_bytes(std::span(notices));
            copy_bytes(outbox_.reply(rank, {id}, bytes.size()), bytes);
        });
    }

    void serve(Node rank, const msg::ApplyNotices& request, Bytes notices) {
        host_.acquire(kNoHost, notices_in(notices, topology_.hosts));
        on_acquire({}, [this, rank, id = request.id](Bytes) { outbox_.reply(rank, {id}); });
    }

    void serve(Node rank, const msg::ApplyAtomic& request, Bytes payload) {
        const auto atomic = take<Atomic>(payload);
        ReleasePages* const pages = host_.find(request.place.segment);
        if (!pages) return;
        if ((atomic.width != 4 && atomic.width != 8) || request.place.offset % atomic.width != 0)
            fail("rank {} reaches for a word outside any segment", rank);
        pages->apply_at_manager(request.place.offset, atomic,
                                [this, rank, id = request.id](std::uint64_t old) {
                                    reply(rank, {id, old});
                                });
    }

    Outbox& outbox_;
    const Topology& topology_;
    Pages::Events& events_;
    const Serve serve_;
    ReleaseHost host_;
};

} // namespace

std::unique_ptr<Consistency> Consistency::create(Context context) {
    return std::make_unique<ReleaseConsistency>(std::move(context));
}

} // namespace yasmin::runtime
