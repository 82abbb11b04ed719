#include "launcher/agent/rank_output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>

#include "launcher/protocol/lines.hpp"

namespace yasmin::agent {
namespace {

constexpr std::size_t kLongestTail = 1 << 20;
constexpr std::size_t kUsualPipe = 64 << 10, kLargePipe = 256 << 10;
/// Room before what is read, where a short tail can join it without the whole being copied.
constexpr std::size_t kHeadroom = 4 << 10;
constexpr int kMaxLargePipes = 16; // the kernel rations each user's pipe memory
constexpr Millis kPromptDelay{50};

/// A rank that keeps writing less than this is left alone for a moment, so that its writes add up.
/// Waking for each would cost it more than the writes do.
constexpr std::int64_t kSmallRead = 1024;
constexpr int kMaxSmallReads = 4; // in one millisecond
constexpr Millis kBatchDelay{1};

/// A terminal that changes no byte. Empty if the host has none left.
Pipe make_raw_terminal(const protocol::StreamSpec& spec) {
    Pipe ends = make_terminal();
    termios mode{};
    if (!ends.read || ::tcgetattr(ends.write.get(), &mode) < 0) return {};
    ::cfmakeraw(&mode);
    ::tcsetattr(ends.write.get(), TCSANOW, &mode);
    const winsize size{static_cast<unsigned short>(spec.rows), static_cast<unsigned short>(spec.columns)};
    ::ioctl(ends.write.get(), TIOCSWINSZ, &size);
    return ends;
}

/// A full buffer of stdio or its like ends anywhere in a line, and the rest may be long in coming.
bool is_buffer_flush(std::size_t size) { return size % 4096 == 0 || size >= 8000; }

} // namespace

RankOutput::RankOutput(EventLoop& loop, std::int64_t credit, Send send, std::function<void()> on_drained)
    : loop_(loop),
      credit_(credit),
      send_(std::move(send)),
      on_drained_(std::move(on_drained)),
      prompt_timer_(loop, [this] { show_prompts(); }),
      delay_timer_(loop, [this] { resume_delayed(); }),
      buffer_(Mapping::zeroes(kHeadroom + kLargePipe)) {}

Fd RankOutput::open(int global_rank, protocol::Stream stream, const protocol::StreamSpec& spec,
                    bool interactive) {
    Pipe ends = spec.terminal ? make_raw_terminal(spec) : Pipe{};
    const bool terminal = static_cast<bool>(ends.read);
    if (!terminal) ends = make_pipe();
    const Key key{global_rank, stream};
    FdWatch watch(loop_, ends.read.get(), [this, key](bool, bool) { on_readable(key); });
    sources_[key] = {std::move(ends.read), std::move(watch), spec.shared, interactive || terminal};
    return std::move(ends.write);
}

void RankOutput::on_readable(Key key) {
    Source& source = sources_.at(key);
    if (stalled()) {
        source.watch.want(false, false);
        return parked_.push_back(key);
    }
    const std::int64_t before = bytes_read_;
    if (!read(key) || bytes_read_ - before >= kSmallRead) return;
    const Millis now = EventLoop::now();
    source.small_reads = now == source.small_read_at ? source.small_reads + 1 : 1;
    source.small_read_at = now;
    if (source.small_reads < kMaxSmallReads) return;
    source.watch.want(false, false);
    if (delayed_.empty()) delay_timer_.once(kBatchDelay);
    delayed_.push_back(key);
}

void RankOutput::resume_delayed() {
    for (const Key& key : std::exchange(delayed_, {})) {
        if (sources_.contains(key)) sources_.at(key).watch.want(true, false);
    }
}

void RankOutput::add_credit(std::int64_t bytes) {
    credit_ += bytes;
    std::size_t served = 0;
    for (; served < parked_.size() && !stalled(); ++served) {
        const auto source = sources_.find(parked_[served]);
        if (source == sources_.end()) continue;
        source->second.watch.want(true, false);
        read(parked_[served]);
    }
    parked_.erase(parked_.begin(), parked_.begin() + static_cast<long>(served));
    if (winding_down_) wind_down();
}

void RankOutput::catch_up(int global_rank) {
    for (const auto stream : {protocol::Stream::kOut, protocol::Stream::kErr}) {
        while (read({global_rank, stream})) continue;
    }
}

void RankOutput::wind_down() {
    winding_down_ = true;
    while (!sources_.empty() && !stalled()) catch_up(sources_.begin()->first.first);
}

char* RankOutput::fresh_bytes() const { return reinterpret_cast<char*>(buffer_.data()) + kHeadroom; }

/// True if there may be more.
bool RankOutput::read(Key key) {
    const auto found = sources_.find(key);
    if (found == sources_.end() || stalled()) return false;
    Source& source = found->second;
    const ssize_t count = ::read(source.fd.get(), fresh_bytes(), kLargePipe);
    if (count <= 0) {
        if (count == 0 || errno != EAGAIN || winding_down_) close(key); // a terminal ends with EIO
        return false;
    }
    const std::string_view bytes(fresh_bytes(), count);
    bytes_read_ += count;
    if (bytes.size() >= kUsualPipe / 2 && !source.enlarged && enlarged_pipes_ < kMaxLargePipes) {
        source.enlarged = true;
        ++enlarged_pipes_;
        ::fcntl(source.fd.get(), F_SETPIPE_SZ, kLargePipe);
    }
    if (source.shared) {
        cut(key, source, bytes);
    } else {
        emit(key, source, bytes);
    }
    return true;
}

/// `bytes` are those just read.
void RankOutput::cut(Key key, Source& source, std::string_view bytes) {
    const std::size_t whole = protocol::size_of_whole_lines(bytes);
    if (whole > 0 && source.tail.size() <= kHeadroom) {
        char* start = fresh_bytes() - source.tail.size();
        emit(key, source, {start, source.tail.copy(start, kHeadroom) + whole});
        source.tail.clear();
    } else if (whole > 0) {
        source.tail += bytes.substr(0, whole);
        emit_tail(key, source);
    }
    if (source.tail.empty()) source.tail_since = EventLoop::now();
    source.tail += bytes.substr(whole);
    if (source.tail.size() >= kLongestTail) emit_tail(key, source);

    if (source.tail.empty() || (!source.interactive && is_buffer_flush(bytes.size()))) {
        prompts_.erase(key);
    } else {
        prompts_.insert(key);
        if (!prompt_timer_.running()) prompt_timer_.every(kPromptDelay);
    }
}

void RankOutput::emit(Key key, Source& source, std::string_view bytes, bool last) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const protocol::Output output{key.first, key.second, bytes, last,
                                  std::chrono::duration_cast<Millis>(now)};
    credit_ -= output.cost();
    source.within_line = !bytes.ends_with('\n');
    send_(output);
}

void RankOutput::emit_tail(Key key, Source& source) {
    emit(key, source, source.tail);
    source.tail.clear();
    if (!source.enlarged && source.tail.capacity() > 8192) source.tail.shrink_to_fit();
}

void RankOutput::close(Key key) {
    Source& source = sources_.at(key);
    if (source.within_line || !source.tail.empty()) emit(key, source, source.tail, true);
    prompts_.erase(key);
    sources_.erase(key);
    if (sources_.empty()) on_drained_();
}

void RankOutput::show_prompts() {
    for (const Key& key : std::vector(prompts_.begin(), prompts_.end())) {
        read(key); // the rest of the line may be there
        if (stalled()) return;
        if (!prompts_.contains(key)) continue;
        Source& source = sources_.at(key);
        if (EventLoop::now() - source.tail_since < kPromptDelay) continue;
        emit_tail(key, source);
        prompts_.erase(key);
    }
    if (prompts_.empty()) prompt_timer_.stop();
}

} // namespace yasmin::agent
