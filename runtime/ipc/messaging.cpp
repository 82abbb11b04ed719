#include "runtime/ipc/messaging.hpp"

namespace yasmin::runtime {

Messaging::Messaging(std::unique_ptr<Endpoint> endpoint, AddressTable address_table, const Job& job,
                     ServerConnection& server, Waiter& waiter)
    : address_table_(std::move(address_table)), job_(job), server_(server), waiter_(waiter) {
    endpoint->join(address_table_, *this);
    network_ =
        std::make_unique<Network>(std::move(endpoint), server.control_block().event_count(job.local_rank()));
    waiter_.serve(network_.get());
}

Messaging::~Messaging() { waiter_.serve(nullptr); }

void Messaging::send_to_member(Id group, Node to, std::uint64_t signature, Bytes bytes) {
    Queue& queue = network_->main();
    do {
        const Bytes piece = bytes.first(std::min(bytes.size(), kMaxPayload));
        bytes = bytes.subspan(piece.size());
        queue.send([&](Endpoint& endpoint) {
            endpoint.send(
                to, {.kind = kGroupMessage, .flags = !bytes.empty(), .place = {group}, .token = signature},
                piece);
        });
        if (piece.size() > Endpoint::kMostCopied) waiter_.until([&] { return queue.has_room(); });
    } while (!bytes.empty());
}

Messaging::ReceiveQueue& Messaging::receive_queue(Id group, Node from) {
    const std::scoped_lock guard(latch_);
    return receive_queues_[{group, from}];
}

void Messaging::receive_from_member(ReceiveQueue& box, GroupMessage& letter) {
    waiter_.until([&] { return box.complete_ > 0; }, {.queue = &network_->main()});
    const std::scoped_lock guard(latch_);
    if (letter.size > 0) pool_.give_back(std::move(letter.buffer));
    letter = std::move(box.messages_.front());
    box.messages_.pop_front();
    box.complete_.store(box.complete_ - 1, std::memory_order_relaxed);
}

void Messaging::sort_in(Place address, const Message& message, Bytes payload) {
    if (!last_queue_.second || last_queue_.first != address)
        last_queue_ = {address, &receive_queues_[address]};
    ReceiveQueue& box = *last_queue_.second;
    if (box.messages_.size() == box.complete_) box.messages_.push_back({message.token});
    GroupMessage& letter = box.messages_.back();
    const std::size_t size = letter.size + payload.size();
    if (size > letter.buffer.capacity) pool_.grow(letter.buffer, letter.size, size);
    copy_bytes(letter.buffer.bytes.get() + std::exchange(letter.size, size), payload);
    if (!message.flags) box.complete_.store(box.complete_ + 1, std::memory_order_release);
}

void Messaging::forget_group(Id group) {
    const std::scoped_lock guard(latch_);
    last_queue_ = {};
    std::erase_if(receive_queues_, [&](const auto& entry) { return entry.first.segment == group; });
}

void Messaging::tell(std::uint32_t host, const Message& message, Bytes payload, Route route) {
    network_->main().send([&](Endpoint& endpoint) {
        if (route == Route::direct) return endpoint.send(address_table_.server_of(host), message, payload);
        const auto size = static_cast<std::uint32_t>(sizeof(Relay) + payload.size());
        std::byte* envelope =
            endpoint.compose(address_table_.server_of(job_.host()), {.kind = kRelay, .size = size});
        copy_bytes(envelope, bytes_of(Relay{host, static_cast<Node>(job_.rank), message}));
        copy_bytes(envelope + sizeof(Relay), payload);
    });
}

std::uint64_t Messaging::ask(std::uint32_t host, const Message& request, Bytes payload, Route route) {
    Request pending_request(*this);
    pending_request.ask(host, request, payload, route);
    waiter_.until([&] { return pending_request.answers() > 0; });
    return pending_request.result();
}

void Messaging::receive(Node from, const Message& message, Bytes payload) {
    const std::scoped_lock guard(latch_);
    if (message.kind == kGroupMessage) return sort_in({message.place.segment, from}, message, payload);
    const auto found = requests_.find(message.token);
    if (message.kind != kAnswer || found == requests_.end())
        fail("node {} sent a message that nobody awaits", from);
    Request& pending_request = *found->second;
    const std::size_t room = pending_request.buffer_.size(), offset = message.place.offset;
    if (offset > room || payload.size() > room - offset) fail("an answer is longer than was asked for");
    copy_bytes(pending_request.buffer_.data() + offset, payload);
    pending_request.result_ |= message.place.segment;
    pending_request.filled_ += payload.size();
    ++pending_request.answers_;
}

void Messaging::lost(Node node, std::string_view reason) {
    server_.report(AbortReason::for_lost(address_table_, job_.host(), node, reason));
}

Messaging::Request::Request(Messaging& messaging, std::span<std::byte> buffer)
    : messaging_(messaging), buffer_(buffer) {
    const std::scoped_lock guard(messaging_.latch_);
    token_ = ++messaging_.tokens_;
    messaging_.requests_[token_] = this;
}

Messaging::Request::~Request() {
    const std::scoped_lock guard(messaging_.latch_);
    messaging_.requests_.erase(token_);
}

void Messaging::Request::ask(std::uint32_t host, Message request, Bytes payload, Route route) {
    request.token = token_;
    messaging_.tell(host, request, payload, route);
}

} // namespace yasmin::runtime
