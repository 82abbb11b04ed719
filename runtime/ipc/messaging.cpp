#include "runtime/ipc/messaging.hpp"

#include "runtime/ipc/abort_reasons.hpp"

namespace yasmin::runtime {
namespace {

constexpr std::size_t kMostBacklog = 4 * Endpoint::kAckInterval;
constexpr unsigned kMostUnconfirmed = 256;

} // namespace

Messaging::Messaging(std::unique_ptr<Endpoint> endpoint, AddressTable addresses, const Job& job,
                     ServerConnection& server, Waiter& waiter)
    : addresses_(std::move(addresses)), job_(job), server_(server), waiter_(waiter) {
    endpoint->join(addresses_, *this);
    network_ =
        std::make_unique<Network>(std::move(endpoint), server.control_block().event_count(job.local_rank()));
    waiter_.serve(network_.get());
}

Messaging::~Messaging() { waiter_.serve(nullptr); }

void Messaging::send_to_rank(Node to, const Message& message, Bytes payload) {
    network_->main().send([&](Endpoint& endpoint) {
        ++sent_;
        endpoint.send(to, message, payload);
    });
}

void Messaging::send_to_member(Id group, Node to, std::uint64_t signature, Bytes bytes) {
    Queue& queue = network_->main();
    do {
        const Bytes piece = bytes.first(std::min(bytes.size(), kMaxPayload));
        bytes = bytes.subspan(piece.size());
        send_to_rank(to, message_of(msg::Collective{group, signature, !bytes.empty()}), piece);
        if (piece.size() > Endpoint::kMostCopied) waiter_.until([&] { return queue.has_room(); });
    } while (!bytes.empty());
}

Messaging::ReceiveQueue& Messaging::receive_queue(Id group, Node from) {
    const std::scoped_lock guard(latch_);
    ReceiveQueue& queue = receive_queues_[{group, from}];
    queue.group_ = group;
    return queue;
}

void Messaging::receive_from_member(ReceiveQueue& queue, GroupMessage& message) {
    waiter_.until(
        [&] { return queue.complete_ > 0; },
        {.queue = &network_->main(), .awaited = {deadlock::Awaited::Kind::collective, queue.group_}});
    const std::scoped_lock guard(latch_);
    if (message.size > 0) pool_.give_back(std::move(message.buffer));
    message = std::move(queue.messages_.front());
    queue.messages_.pop_front();
    queue.complete_.store(queue.complete_ - 1, std::memory_order_relaxed);
}

void Messaging::take(Node from, const msg::Collective& step, Bytes payload) {
    const QueueKey key{step.group, from};
    if (!last_queue_.second || last_queue_.first != key) last_queue_ = {key, &receive_queues_[key]};
    ReceiveQueue& queue = *last_queue_.second;
    if (queue.messages_.size() == queue.complete_) queue.messages_.push_back({step.signature});
    GroupMessage& message = queue.messages_.back();
    const std::size_t size = message.size + payload.size();
    if (size > message.buffer.capacity) pool_.grow(message.buffer, message.size, size);
    copy_bytes(message.buffer.bytes.get() + std::exchange(message.size, size), payload);
    if (!step.continued) queue.complete_.store(queue.complete_ + 1, std::memory_order_release);
}

void Messaging::forget_group(Id group) {
    const std::scoped_lock guard(latch_);
    last_queue_ = {};
    std::erase_if(receive_queues_, [&](const auto& entry) { return entry.first.segment == group; });
}

void Messaging::send(Host host, const Message& message, Bytes payload, Delivery delivery) {
    network_->main().send([&](Endpoint& endpoint) {
        ++sent_;
        if (delivery == Delivery::direct) return endpoint.send(addresses_.server_of(host), message, payload);
        const msg::Synchronise envelope{host, static_cast<Node>(job_.rank)};
        std::byte* contents = endpoint.compose(addresses_.server_of(job_.host()),
                                               message_of(envelope, sizeof message + payload.size()));
        copy_bytes(contents, bytes_of(message));
        copy_bytes(contents + sizeof message, payload);
    });
}

bool Messaging::await_room(Host host, Time deadline) {
    const Node server = addresses_.server_of(host);
    return waiter_.until([&] { return network_->main().backlog(server) < kMostBacklog; },
                         {.deadline = deadline});
}

void Messaging::post(Host host, const Message& message, Delivery delivery) {
    if (delivery == Delivery::direct) {
        await_room(host, kNever);
        return send(host, message, {}, delivery);
    }
    send(host, message, {}, delivery);
    // These would pile up in this host's server, which takes them at once.
    std::unique_lock guard(latch_);
    if (++unconfirmed_[host] % kMostUnconfirmed != 0) return;
    guard.unlock();
    call(host, msg::Ping{}, {}, delivery);
}

deadlock::Traffic Messaging::traffic() {
    deadlock::Traffic traffic;
    network_->main().send([&](Endpoint&) {
        const std::scoped_lock guard(latch_);
        traffic = {sent_, received_};
    });
    return traffic;
}

void Messaging::receive(Node from, const Message& message, Bytes payload) {
    const std::scoped_lock guard(latch_);
    ++received_;
    if (!msg::dispatch<msg::Collective, msg::Reply, msg::Posts, msg::PostCredit>(
            message, [&](const auto& body) { take(from, body, payload); }))
        fail("node {} sent a message of no known kind", from);
}

void Messaging::take(Node from, const msg::Reply& reply, Bytes payload) {
    if (reply.id > last_id_) fail("node {} sent a reply that nobody awaits", from);
    const auto found = requests_.find(reply.id);
    if (found == requests_.end()) return; // its deadline has passed
    Request& request = *found->second;
    const std::size_t room = request.buffer_.size();
    if (reply.in_buffer > room || payload.size() > room - reply.in_buffer)
        fail("a reply is longer than was asked for");
    copy_bytes(request.buffer_.data() + reply.in_buffer, payload);
    request.result_ |= reply.result;
    request.filled_ += payload.size();
    ++request.replies_;
}

void Messaging::lost(Node node, std::string_view reason) {
    server_.report(abort_for_lost(addresses_, job_.host(), node, reason));
}

Messaging::Request::Request(Messaging& messaging, std::span<std::byte> buffer)
    : messaging_(messaging), buffer_(buffer) {
    const std::scoped_lock guard(messaging_.latch_);
    id_ = ++messaging_.last_id_;
    messaging_.requests_[id_] = this;
}

Messaging::Request::~Request() {
    const std::scoped_lock guard(messaging_.latch_);
    messaging_.requests_.erase(id_);
}

} // namespace yasmin::runtime
