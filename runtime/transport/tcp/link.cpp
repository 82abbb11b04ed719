#include "runtime/transport/tcp/link.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace yasmin::runtime::transport::tcp {
namespace {

constexpr std::size_t kHeaders = sizeof(PacketHeader) + sizeof(Message);
constexpr std::size_t kFirstRead = 8 << 10; // small, since the start of a large payload is copied twice
constexpr std::size_t kMaxPerTurn = 512 << 10;

// The kernel is called directly: the C library's calls are cancellation points, and may be wrapped.
ssize_t transfer(long call, int socket, iovec* parts, std::size_t count) {
    msghdr message{.msg_iov = parts, .msg_iovlen = count};
    return syscall(call, socket, &message, MSG_NOSIGNAL);
}

/// The kernel takes longer to gather a few bytes than we do.
ssize_t send_parts(int socket, std::span<iovec> parts) {
    std::byte gathered[512];
    std::size_t size = 0;
    for (const iovec& part : parts) {
        if (part.iov_len > sizeof gathered - size)
            return transfer(SYS_sendmsg, socket, parts.data(), parts.size());
        std::memcpy(gathered + size, part.iov_base, part.iov_len);
        size += part.iov_len;
    }
    return syscall(SYS_sendto, socket, gathered, size, MSG_NOSIGNAL, nullptr, 0);
}

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

Handshake handshake_for(bool outbound, const Greeting& greeting, const Secret& secret) {
    const std::string_view key = text_of(bytes_of(secret)), context = "transport";
    if (outbound) return {Handshake::Role::initiator, {key, context, text_of(bytes_of(greeting))}};
    return {Handshake::Role::responder, {key, context, "", sizeof greeting}};
}

} // namespace

Link::Link(Fd socket, bool outbound, const Greeting& greeting, const Secret& secret, Poller& poller,
           BufferPool& pool)
    : socket_(std::move(socket)),
      greeting_(greeting),
      handshake_(handshake_for(outbound, greeting, secret)),
      poller_(poller),
      pool_(pool),
      outbound_(outbound),
      watching_writes_(outbound),
      input_(pool.take(std::max(handshake_.wanted(), Handshake::kProofSize))) {
    poller_.add(socket_.get(), reinterpret_cast<std::uintptr_t>(this),
                outbound ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

Link::~Link() { poller_.remove(socket_.get()); }

void Link::watch_writes(bool on) {
    if (std::exchange(watching_writes_, on) == on) return;
    poller_.change(socket_.get(), reinterpret_cast<std::uintptr_t>(this), on ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void Link::continue_handshake() {
    watch_writes(false);
    while (!failure_) {
        // These few bytes always fit into a new socket. The first send also tells how the connect went.
        const std::string output = handshake_.take_output();
        if (!output.empty() && send(socket_.get(), output.data(), output.size(), MSG_NOSIGNAL) < 0) {
            return set_failure(errno);
        }
        if (authenticated()) return;
        filled_ += receive({input_.bytes.get() + filled_, handshake_.wanted() - filled_});
        if (filled_ < handshake_.wanted()) return;
        if (!step_handshake({input_.bytes.get(), std::exchange(filled_, 0)})) set_failure(EACCES);
    }
}

/// A peer that greets another node, or in another protocol, gets no response.
bool Link::step_handshake(Bytes input) {
    if (!outbound_ && handshake_.peer_identity().empty()) {
        Bytes identity = input;
        const auto greeting = take<Greeting>(identity);
        if (greeting.magic != kMagic || greeting.to != greeting_.to) return false;
        greeting_ = greeting;
    }
    return handshake_.step(text_of(input));
}

std::size_t Link::receive(std::span<std::byte> first, std::span<std::byte> second) {
    iovec parts[] = {{first.data(), first.size()}, {second.data(), second.size()}};
    const ssize_t count =
        second.empty() ? syscall(SYS_recvfrom, socket_.get(), first.data(), first.size(), 0, nullptr, nullptr)
                       : transfer(SYS_recvmsg, socket_.get(), parts, 2);
    if (count > 0) return count;
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) set_failure(count == 0 ? ECONNRESET : errno);
    return 0;
}

// A system call makes the processor forget where the calls around it return to, so those are few.
[[gnu::flatten]] bool Link::read(RmaEngine& engine) {
    std::size_t total = 0;
    while (total < kMaxPerTurn) {
        std::size_t asked = 0;
        const std::size_t count = placing_ ? read_into_place(engine, asked) : read_into_buffer(asked);
        total += count;
        if (count > 0 && !placing_) parse(engine);
        if (count < asked) break;
    }
    return total > 0;
}

std::size_t Link::read_into_buffer(std::size_t& asked) {
    std::size_t end = kFirstRead;
    if (filled_ >= kHeaders) {
        Bytes input(input_.bytes.get(), filled_);
        end = std::max(end, sizeof(PacketHeader) + take<PacketHeader>(input).size + kHeaders);
    }
    if (input_.capacity < end) pool_.grow(input_, filled_, end);
    asked = end - filled_;
    const std::size_t count = receive({input_.bytes.get() + filled_, asked});
    filled_ += count;
    return count;
}

std::size_t Link::read_into_place(RmaEngine& engine, std::size_t& asked) {
    auto& [header, message, done] = *placing_;
    const std::size_t left = message.size - done;
    std::byte* destination = engine.destination(header, message);
    if (!destination) { // another link has brought the same packet meanwhile
        asked = std::min(left, input_.capacity);
        const std::size_t skipped = receive({input_.bytes.get(), asked});
        if ((done += skipped) < message.size) return skipped;
        note_arrival(header);
        engine.receive_packet(header, {});
        placing_.reset();
        return skipped;
    }
    asked = left + kHeaders;
    const std::size_t count = receive({destination + done, left}, {input_.bytes.get(), kHeaders});
    done += std::min(count, left);
    if (count >= left) {
        filled_ = count - left;
        note_arrival(header);
        engine.receive_in_place(header, message);
        placing_.reset();
    }
    return count;
}

void Link::parse(RmaEngine& engine) {
    Bytes input(input_.bytes.get(), filled_);
    while (input.size() >= sizeof(PacketHeader)) {
        Bytes rest = input;
        const auto header = take<PacketHeader>(rest);
        if (header.size > kMaxPacket) fail("a packet is longer than any that is sent");
        if (header.size <= rest.size()) {
            note_arrival(header);
            engine.receive_packet(header, rest.first(header.size));
            input = rest.subspan(header.size);
            continue;
        }
        if ((header.flags & PacketHeader::kSingle) && rest.size() >= sizeof(Message)) {
            const auto message = take<Message>(rest);
            if (sizeof message + message.size != header.size) fail("a message does not fill its packet");
            if (std::byte* destination = engine.destination(header, message)) {
                copy_bytes(destination, rest);
                placing_ = {header, message, rest.size()};
                input = input.last(0);
            }
        }
        break;
    }
    if (input.size() != filled_) std::memmove(input_.bytes.get(), input.data(), input.size());
    filled_ = input.size();
}

void Link::free_input() {
    if (filled_ == 0 && !placing_) pool_.give_back(std::exchange(input_, {}));
}

void Link::note_arrival(const PacketHeader& header) {
    if (header.flags & PacketHeader::kTimed) ++timed_arrivals_;
    if (header.flags & PacketHeader::kPrimary) primary_requested = true;
    if (bandwidth.is_new_echo(header.echo)) bandwidth.note_echo(header.echo, Clock::now());
}

void Link::queue_timed(Stream::Outgoing outgoing) {
    outgoing.header.flags |= PacketHeader::kTimed;
    bandwidth.note_sent(outgoing.header.size, Clock::now());
    queue(std::move(outgoing));
}

[[gnu::flatten]] bool Link::finish_writing() {
    while (!failure_) {
        if (queued_.empty() && echoed_ != timed_arrivals_) queued_.emplace_back();
        if (queued_.empty() || !write_some()) break;
    }
    watch_writes(is_writing());
    return !is_writing() && !failure_;
}

/// False once the socket takes no more.
bool Link::write_some() {
    static std::byte padding[kMaxPayload];
    const std::size_t packets = writes_singly_ ? 1 : std::min(queued_.size(), kMaxGathered);
    iovec parts[3 * kMaxGathered];
    std::size_t count = 0, skip = written_;
    bool borrows = false;
    for (std::size_t index = 0; index < packets; ++index) {
        PacketHeader& header = queued_[index].header;
        if (index > 0 || written_ == 0) header.echo = echoed_ = timed_arrivals_;
        const Stream::Packet* packet = queued_[index].packet.get();
        const Bytes own = packet ? packet->own() : Bytes();
        const Bytes rest =
            packet && !source_unmapped_ ? packet->borrowed : Bytes(padding, header.size - own.size());
        borrows |= !rest.empty();
        for (const Bytes piece : {bytes_of(header), own, rest}) {
            if (skip < piece.size())
                parts[count++] = {const_cast<std::byte*>(piece.data()) + skip, piece.size() - skip};
            skip -= std::min(skip, piece.size());
        }
    }
    // Only the kernel may read a borrowed payload, which may have been unmapped.
    const ssize_t sent = borrows ? transfer(SYS_sendmsg, socket_.get(), parts, count)
                                 : send_parts(socket_.get(), std::span(parts, count));
    if (sent < 0 && errno == EFAULT) {
        note_unreadable_source(packets);
        return true;
    }
    if (sent < 0) {
        if (errno != EAGAIN && errno != EINTR) set_failure(errno);
        return false;
    }
    written_ += sent;
    std::size_t done = 0;
    while (done < packets && written_ >= sizeof(PacketHeader) + queued_[done].header.size)
        written_ -= sizeof(PacketHeader) + queued_[done++].header.size;
    queued_.erase(queued_.begin(), queued_.begin() + done);
    if (done > 0) source_unmapped_ = writes_singly_ = false;
    return done == packets;
}

[[gnu::noinline]] void Link::note_unreadable_source(std::size_t packets) {
    writes_singly_ = true;
    if (packets > 1) return; // the next try tells whose it is
    const Stream::Packet* packet = queued_.front().packet.get();
    if (!packet || !packet->may_be_unmapped || source_unmapped_)
        fail("the source of a transfer is not readable memory");
    source_unmapped_ = true; // this is a second copy, which the other side will drop
}

} // namespace yasmin::runtime::transport::tcp
