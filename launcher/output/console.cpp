#include "launcher/output/console.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/output/files.hpp"
#include "launcher/output/folding.hpp"

namespace yasmin::output {

using protocol::Stream;

namespace {

constexpr std::size_t kMaxBacklog = 2 << 20;
constexpr std::size_t kMaxOpenFiles = 512;
constexpr int kYrun = -1; // as a writer
constexpr Millis kTick{100}, kReaderCheck{500};
constexpr std::string_view kWipeLine = "\r\033[K";

bool same_file(int a, int b) {
    struct stat first;
    struct stat second;
    return ::fstat(a, &first) == 0 && ::fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

winsize size_of_terminal(int fd) {
    winsize size{};
    ::ioctl(fd, TIOCGWINSZ, &size);
    return size;
}

std::string stamp(Millis time) {
    const std::time_t seconds = time.count() / 1000;
    std::tm local{};
    char text[32];
    std::strftime(text, sizeof text, "%F %T", ::localtime_r(&seconds, &local));
    return fmt::format("{}.{:03} ", text, time.count() % 1000);
}

} // namespace

Console::Console(EventLoop& loop, OutputOptions options, std::string job, Handlers handlers)
    : options_(std::move(options)),
      job_(std::move(job)),
      handlers_(std::move(handlers)),
      out_writer_(loop, writer_handlers()),
      err_writer_(loop, writer_handlers()),
      file_writer_(loop, writer_handlers()),
      out_(&standard_sink(STDOUT_FILENO, "standard output", out_writer_)),
      err_(same_file(STDOUT_FILENO, STDERR_FILENO)
               ? out_
               : &standard_sink(STDERR_FILENO, "standard error", err_writer_)),
      ticker_(loop, [this] { tick(); }),
      reader_checker_(loop, [this] { check_readers(); }) {
    if (options_.merge) {
        const std::string& pattern = options_.stdout_pattern;
        if (expand_pattern(pattern, {"0", "0"}) != expand_pattern(pattern, {"1", "1"})) {
            fail("--merge writes one text for all ranks, so -o cannot have %r or %h");
        }
        merger_.emplace([this](const std::vector<int>& ranks) { return heading(ranks); });
    }
    if (out_->is_pipe) reader_checker_.every(kReaderCheck);
}

Writer::Handlers Console::writer_handlers() {
    return {[this] { pump(); },
            [this](const std::string& name, int error) {
                if (error == EPIPE) return handlers_.reader_gone();
                handlers_.failed(fmt::format("cannot write to {}: {}", name, std::strerror(error)));
            }};
}

Console::Sink& Console::standard_sink(int fd, const char* name, Writer& writer) {
    struct stat file {};
    ::fstat(fd, &file);

    return sinks_.emplace_back(Sink{.target = std::make_shared<Target>(Target{name, duplicate(fd)}),
                                    .writer = &writer,
                                    .is_pipe = S_ISFIFO(file.st_mode),
                                    .is_terminal = ::isatty(fd) == 1});
}

Console::Sink* Console::file_sink(const std::string& path) {
    Sink*& sink = files_[path];
    if (!sink) sink = open_file_sink(path);
    return sink;
}

Console::Sink* Console::open_file_sink(const std::string& path) {
    Fd file = create_file(path, options_.append, &created_);
    if (same_file(file.get(), STDOUT_FILENO)) return out_;
    if (same_file(file.get(), STDERR_FILENO)) return err_;
    if (files_.size() > kMaxOpenFiles) file.reset();
    return &sinks_.emplace_back(Sink{std::make_shared<Target>(Target{path, std::move(file)}), &file_writer_});
}

protocol::StreamsSpec Console::streams(int size) const {
    const auto spec = [size](const std::string& pattern, const Sink& standard, bool merged) {
        const bool terminal = pattern.empty() && standard.is_terminal && !merged;
        const winsize window = terminal ? size_of_terminal(standard.target->fd.get()) : winsize{};
        return protocol::StreamSpec{size > 1 && !merged && !is_per_rank(pattern), window.ws_row,
                                    window.ws_col, terminal};
    };
    const std::string &out = options_.stdout_pattern, &err = options_.stderr_pattern;
    protocol::StreamsSpec streams{spec(out, *out_, merger_.has_value()), spec(err, *err_, false)};
    streams.joined = out == err && !merger_ && (!out.empty() || out_ == err_);
    streams.err.terminal = false; // it is unbuffered anyway, and terminals are scarce
    return streams;
}

void Console::add_rank(int global_rank, std::string name, const std::string& host, bool may_prompt) {
    const auto sink = [&](const std::string& pattern, Sink* standard) {
        return pattern.empty() ? standard : file_sink(expand_pattern(pattern, {name, host, job_}));
    };
    const std::array sinks{sink(options_.stdout_pattern, out_), sink(options_.stderr_pattern, err_)};
    if (global_rank >= std::ssize(ranks_)) ranks_.resize(global_rank + 1);
    if (options_.by_host) name = host;
    ranks_[global_rank] = {std::move(name), sinks, may_prompt};
}

void Console::remove_unused_files(int size) {
    ranks_.resize(size);
    std::set<const Sink*> needed;
    for (const Rank& rank : ranks_) needed.insert(rank.sinks.begin(), rank.sinks.end());
    for (auto path = created_.rbegin(); path != created_.rend(); ++path) {
        const auto file = files_.find(*path);
        struct stat status;
        if (file == files_.end()) {
            ::rmdir(path->c_str());
        } else if (!needed.contains(file->second) && !file->second->used &&
                   ::stat(path->c_str(), &status) == 0 && status.st_size == 0) {
            file->second->target->fd.reset();
            files_.erase(file);
            ::unlink(path->c_str());
        }
    }
}

std::string Console::heading(const std::vector<int>& ranks) const {
    if (!options_.by_host) {
        return ranks.size() == 1 ? fmt::format("rank {}", ranks[0])
                                 : fmt::format("ranks {} ({})", as_ranges(ranks), ranks.size());
    }
    std::set<std::string> hosts;
    for (const int rank : ranks) hosts.insert(ranks_[rank].label);
    const std::string folded = fold_hosts(hosts);
    return hosts.size() == 1 ? folded : fmt::format("{} ({})", folded, hosts.size());
}

void Console::write(const protocol::Output& output) {
    if (inbox_.empty() && !writers_full()) return deliver(output);
    inbox_.emplace_back(output);
}

void Console::deliver(const protocol::Output& output) {
    const Rank& rank = ranks_.at(output.global_rank);
    const bool is_err = output.stream == Stream::kErr;
    if (merger_ && !is_err) {
        try {
            merger_->add(output.global_rank, output.bytes);
        } catch (const Error& error) {
            handlers_.failed(error.what());
        }
        return;
    }
    std::string prefix = options_.timestamp ? stamp(output.time) : "";
    if (options_.label || options_.by_host || merger_) prefix.append("[").append(rank.label).append("] ");
    const LineArbiter::Text text{2 * output.global_rank + is_err, prefix, output.bytes, output.last,
                                 rank.may_prompt};
    Sink& sink = *rank.sinks[is_err];
    sink.used = true;
    arbitrate(sink, [&](std::string& out) { sink.arbiter.add(text, EventLoop::now(), out); });
}

void Console::arbitrate(Sink& sink, const std::function<void(std::string&)>& step) {
    std::string out;
    step(out);
    if (!out.empty()) {
        show_status("");
        sink.writer->write(sink.target, std::move(out));
    }
    if (!sink.arbiter.waiting()) return;
    waiting_.insert(&sink);
    if (!ticker_.running()) ticker_.every(kTick);
}

void Console::say(std::string_view message) {
    const std::string line = fmt::format("{}\n", message);
    arbitrate(*err_, [&](std::string& out) {
        err_->arbiter.add({kYrun, "yrun: ", line}, EventLoop::now(), out);
    });
}

void Console::show_status(std::string_view message) {
    if (message.empty() && !status_shown_) return;
    const int fd = err_->target->fd.get();
    termios mode{};
    if (!message.empty() &&
        (::tcgetattr(fd, &mode) < 0 || ::tcgetpgrp(fd) != ::getpgrp() || !(mode.c_lflag & ECHO))) {
        return; // no terminal, not ours, or ssh is asking for a password
    }
    const int columns = size_of_terminal(fd).ws_col;
    const std::string line = message.empty() ? "" : fmt::format("yrun: {}", message);
    err_->writer->write(err_->target, std::string(status_shown_ ? kWipeLine : "") +
                                          line.substr(0, columns > 0 ? columns - 1 : 79));
    status_shown_ = !message.empty();
}

void Console::line_was_typed() {
    Sink& sink = out_->is_terminal ? *out_ : *err_;
    if (!sink.is_terminal) return;
    arbitrate(sink, [&](std::string& out) { sink.arbiter.line_was_ended(EventLoop::now(), out); });
}

void Console::flush() {
    flush_due_ = true;
    pump();
}

void Console::close_files() {
    for (const Sink& sink : sinks_) {
        if (sink.writer == &file_writer_) file_writer_.close(sink.target);
    }
}

std::size_t Console::backlog() const {
    return out_writer_.backlog() + err_writer_.backlog() + file_writer_.backlog();
}

bool Console::writers_full() const { return backlog() >= kMaxBacklog; }

bool Console::drained() const {
    return inbox_.empty() && !flush_due_ && !(merger_ && merger_->has_next()) && backlog() == 0;
}

std::uint64_t Console::bytes_written() const {
    return out_writer_.bytes_written() + err_writer_.bytes_written() + file_writer_.bytes_written();
}

void Console::pump() {
    for (; !inbox_.empty() && !writers_full(); inbox_.pop_front()) deliver(inbox_.front().get());
    if (inbox_.empty() && std::exchange(flush_due_, false)) {
        for (Sink& sink : sinks_) arbitrate(sink, [&](std::string& out) { sink.arbiter.flush(out); });
        if (merger_) merger_->seal();
    }
    while (merger_ && merger_->has_next() && !writers_full()) {
        const Sink& sink = *ranks_[0].sinks[0];
        sink.writer->write(sink.target, merger_->next());
    }
    handlers_.progressed();
}

void Console::tick() {
    if (congested()) return; // the rest of a line may be in the inbox
    for (Sink* sink : std::exchange(waiting_, {})) {
        arbitrate(*sink, [&](std::string& out) { sink->arbiter.tick(EventLoop::now(), out); });
    }
    if (waiting_.empty()) ticker_.stop();
}

/// A job that prints nothing more would never find out by writing. It gets one period to end by itself.
void Console::check_readers() {
    pollfd state{out_->target->fd.get(), 0, 0};
    if (!out_->used || ::poll(&state, 1, 0) != 1) return;
    if (++checks_without_reader_ < 2) return;
    reader_checker_.stop();
    handlers_.reader_gone();
}

} // namespace yasmin::output
