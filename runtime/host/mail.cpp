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
    network_->main().send([&](Endpoint& endpoint) {
        do {
            const Bytes piece = bytes.first(std::min(bytes.size(), kMaxPayload));
            bytes = bytes.subspan(piece.size());
            endpoint.send(
                to, {.kind = kLetter, .flags = !bytes.empty(), .place = {group}, .token = signature}, piece);
        } while (!bytes.empty());
    });
}

Mail::Letter Mail::take_letter(Id group, Node from) {
    std::unique_lock guard(latch_);
    Box& box = boxes_[{group, from}];
    guard.unlock();
    waiter_.until([&] { return box.complete > 0; });
    guard.lock();
    Letter letter = std::move(box.letters.front());
    box.letters.pop_front();
    --box.complete;
    return letter;
}

void Mail::forget_group(Id group) {
    const std::scoped_lock guard(latch_);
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
    if (message.kind == kLetter) {
        Box& box = boxes_[{message.place.segment, from}];
        if (box.letters.size() == box.complete) box.letters.push_back({message.token});
        std::vector<std::byte>& bytes = box.letters.back().bytes;
        bytes.insert(bytes.end(), payload.begin(), payload.end());
        if (!message.flags) ++box.complete;
        return;
    }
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
