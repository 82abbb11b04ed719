#include "runtime/host/mail.hpp"

namespace yasmin::runtime {

Mail::Mail(std::unique_ptr<Endpoint> endpoint, Roster roster, const Job& job, ServerLine& server,
           Waiter& waiter)
    : roster_(std::move(roster)), job_(job), server_(server), waiter_(waiter) {
    endpoint->join(roster_, *this);
    network_ = std::make_unique<Network>(std::move(endpoint), server.board().bell(job.local_rank()));
    waiter_.serve(network_.get());
}

Mail::~Mail() { waiter_.serve(nullptr); }

void Mail::send_letter(Id group, Node to, std::uint64_t signature, Bytes bytes) {
    Queue& queue = network_->main();
    do {
        const Bytes piece = bytes.first(std::min(bytes.size(), kMaxPayload));
        bytes = bytes.subspan(piece.size());
        queue.send([&](Endpoint& endpoint) {
            endpoint.send(
                to, {.kind = kLetter, .flags = !bytes.empty(), .place = {group}, .token = signature}, piece);
        });
        if (piece.size() > Endpoint::kMostCopied) waiter_.until([&] { return queue.has_room(); });
    } while (!bytes.empty());
}

Mail::Box& Mail::box_for(Id group, Node from) {
    const std::scoped_lock guard(latch_);
    return boxes_[{group, from}];
}

void Mail::take_letter(Box& box, Letter& letter) {
    waiter_.until([&] { return box.complete_ > 0; }, {.queue = &network_->main()});
    const std::scoped_lock guard(latch_);
    if (letter.size > 0) pool_.give_back(std::move(letter.buffer));
    letter = std::move(box.letters_.front());
    box.letters_.pop_front();
    box.complete_.store(box.complete_ - 1, std::memory_order_relaxed);
}

void Mail::sort_in(Place address, const Message& message, Bytes payload) {
    if (!last_box_.second || last_box_.first != address) last_box_ = {address, &boxes_[address]};
    Box& box = *last_box_.second;
    if (box.letters_.size() == box.complete_) box.letters_.push_back({message.token});
    Letter& letter = box.letters_.back();
    const std::size_t size = letter.size + payload.size();
    if (size > letter.buffer.capacity) pool_.grow(letter.buffer, letter.size, size);
    copy_bytes(letter.buffer.bytes.get() + std::exchange(letter.size, size), payload);
    if (!message.flags) box.complete_.store(box.complete_ + 1, std::memory_order_release);
}

void Mail::forget_group(Id group) {
    const std::scoped_lock guard(latch_);
    last_box_ = {};
    std::erase_if(boxes_, [&](const auto& entry) { return entry.first.segment == group; });
}

void Mail::tell(std::uint32_t host, const Message& message, Bytes payload, Road road) {
    network_->main().send([&](Endpoint& endpoint) {
        if (road == Road::direct) return endpoint.send(roster_.server_of(host), message, payload);
        const auto size = static_cast<std::uint32_t>(sizeof(Relay) + payload.size());
        std::byte* envelope =
            endpoint.compose(roster_.server_of(job_.host()), {.kind = kRelay, .size = size});
        copy_bytes(envelope, bytes_of(Relay{host, static_cast<Node>(job_.rank), message}));
        copy_bytes(envelope + sizeof(Relay), payload);
    });
}

std::uint64_t Mail::ask(std::uint32_t host, const Message& request, Bytes payload, Road road) {
    Inquiry inquiry(*this);
    inquiry.ask(host, request, payload, road);
    waiter_.until([&] { return inquiry.answers() > 0; });
    return inquiry.result();
}

void Mail::receive(Node from, const Message& message, Bytes payload) {
    const std::scoped_lock guard(latch_);
    if (message.kind == kLetter) return sort_in({message.place.segment, from}, message, payload);
    const auto found = inquiries_.find(message.token);
    if (message.kind != kAnswer || found == inquiries_.end())
        fail("node {} sent a message that nobody awaits", from);
    Inquiry& inquiry = *found->second;
    const std::size_t room = inquiry.buffer_.size(), offset = message.place.offset;
    if (offset > room || payload.size() > room - offset) fail("an answer is longer than was asked for");
    copy_bytes(inquiry.buffer_.data() + offset, payload);
    inquiry.result_ |= message.place.segment;
    inquiry.filled_ += payload.size();
    ++inquiry.answers_;
}

void Mail::lost(Node node, std::string_view reason) {
    server_.report(Ending::for_lost(roster_, job_.host(), node, reason));
}

Mail::Inquiry::Inquiry(Mail& mail, std::span<std::byte> buffer) : mail_(mail), buffer_(buffer) {
    const std::scoped_lock guard(mail_.latch_);
    token_ = ++mail_.tokens_;
    mail_.inquiries_[token_] = this;
}

Mail::Inquiry::~Inquiry() {
    const std::scoped_lock guard(mail_.latch_);
    mail_.inquiries_.erase(token_);
}

void Mail::Inquiry::ask(std::uint32_t host, Message request, Bytes payload, Road road) {
    request.token = token_;
    mail_.tell(host, request, payload, road);
}

} // namespace yasmin::runtime
