#include "base/framing.hpp"

#include <endian.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/unix_socket.hpp"

namespace yasmin {
namespace {

constexpr std::size_t kHeader = 4;
constexpr std::size_t kLargestFrame = std::size_t{1} << 30;
constexpr std::size_t kFirstBuffer = 4 << 10;
constexpr std::size_t kBusyBuffer = 256 << 10;

std::size_t length_at(const char* header) {
    std::uint32_t length = 0;
    std::memcpy(&length, header, kHeader);
    return le32toh(length);
}

void append_frame(std::string& out, const std::function<void(std::string&)>& fill) {
    const std::size_t start = out.size();
    out.append(kHeader, '\0');
    fill(out);
    const std::size_t size = out.size() - start - kHeader;
    if (size > kLargestFrame) fail("cannot send a message of {} bytes", size);
    const std::uint32_t length = htole32(size);
    std::memcpy(&out[start], &length, kHeader);
}

} // namespace

struct FrameChannel::State {
    Fd in, out;
    Handlers handlers;
    FdWatch in_watch, out_watch;
    Deferred flusher;
    bool open = true, writable = true, active = false, destroyed = false;

    std::string inbox = std::string(kFirstBuffer, '\0');
    std::size_t filled = 0;
    std::string outbox;
    std::size_t written = 0;
    std::function<void()> on_sent;

    void read() {
        const ssize_t count = ::read(in.get(), &inbox[filled], inbox.size() - filled);
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
        if (count <= 0) return hang_up();
        active = true;
        filled += count;
        const bool was_full = filled == inbox.size();

        std::size_t start = 0;
        while (open && filled - start >= kHeader) {
            const std::size_t length = length_at(&inbox[start]);
            if (length > kLargestFrame) return hang_up();
            if (filled - start < kHeader + length) break;
            handlers.received({&inbox[start + kHeader], length});
            start += kHeader + length;
        }
        filled -= start;
        if (start > 0) std::memmove(inbox.data(), &inbox[start], filled);
        if (was_full && (start == 0 || inbox.size() < kBusyBuffer)) inbox.resize(2 * inbox.size());
    }

    void write_some() {
        while (writable && written < outbox.size()) {
            const ssize_t count = ::write((out ? out : in).get(), &outbox[written], outbox.size() - written);
            if (count < 0 && errno == EAGAIN) break;
            if (count < 0 && errno != EINTR) writable = false; // reading goes on to the end of the stream
            if (count > 0) written += count;
        }
        if (!writable) written = outbox.size();
        if (written >= outbox.size() - written) outbox.erase(0, std::exchange(written, 0));
    }

    void flush() {
        write_some();
        if (open && out) out_watch.want(false, !outbox.empty());
        if (open && !out) in_watch.want(true, !outbox.empty());
        if (outbox.empty() && on_sent) std::exchange(on_sent, nullptr)();
    }

    void stop() {
        open = writable = false;
        in_watch = {};
        out_watch = {};
        flusher = {};
    }

    void hang_up() {
        stop();
        flush();
        if (!destroyed) handlers.closed();
    }
};

FrameChannel::FrameChannel(EventLoop& loop, Fd in, Fd out, Handlers handlers)
    : state_(std::make_shared<State>()) {
    State& state = *state_;
    state.in = std::move(in);
    state.out = std::move(out);
    state.handlers = std::move(handlers);
    const auto on_ready = [this](bool readable, bool writable) {
        const std::shared_ptr<State> kept = state_;
        if (writable) kept->flush();
        if (readable && kept->open) kept->read();
    };
    state.in_watch = FdWatch(loop, state.in.get(), on_ready);
    if (state.out) {
        state.out_watch = FdWatch(loop, state.out.get(), on_ready);
        state.out_watch.want(false, false);
    }
    state.flusher = Deferred(loop, [on_ready] { on_ready(false, true); });
}

FrameChannel::~FrameChannel() {
    state_->write_some();
    state_->stop();
    state_->destroyed = true;
}

void FrameChannel::send(std::string_view frame) {
    send_with([frame](std::string& out) { out += frame; });
}

void FrameChannel::send_with(const std::function<void(std::string&)>& fill) {
    if (!state_->writable) return;
    if (state_->outbox.empty()) state_->flusher.arm();
    append_frame(state_->outbox, fill);
}

void FrameChannel::when_sent(std::function<void()> callback) {
    const std::shared_ptr<State> kept = state_;
    kept->on_sent = std::move(callback);
    kept->flush();
}

bool FrameChannel::take_activity() { return std::exchange(state_->active, false); }

int FrameChannel::input() const { return state_->in.get(); }

std::optional<std::string> read_frame(int fd) {
    char header[kHeader];
    if (!read_exactly(fd, header, kHeader) || length_at(header) > kLargestFrame) return std::nullopt;
    std::string frame(length_at(header), '\0');
    if (!read_exactly(fd, frame.data(), frame.size())) return std::nullopt;
    return frame;
}

std::string framed(std::string_view frame) {
    std::string bytes;
    append_frame(bytes, [frame](std::string& out) { out += frame; });
    return bytes;
}

bool send_frame(int socket, std::string_view frame) { return send_with_fds(socket, framed(frame), {}); }

} // namespace yasmin
