#include "launcher/debug/seats.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "launcher/debug/seat.hpp"

namespace yasmin::debug {
namespace {

constexpr Millis kCheckPeriod{200};

/// By its own name, because tmux refuses /dev/tty.
Fd open_terminal() {
    for (const int stream : {STDIN_FILENO, STDERR_FILENO, STDOUT_FILENO}) {
        if (::tcgetpgrp(stream) == ::getpgrp()) return duplicate(stream);
    }
    fail("--gdb needs a terminal, with yrun in its foreground");
}

} // namespace

Seats::Seats(EventLoop& loop, std::string job, const std::vector<int>& ranks,
             std::function<void(const std::string&)> fail)
    : job_(std::move(job)),
      fail_(std::move(fail)),
      terminal_(open_terminal()),
      checker_(loop, [this] { check_front(); }),
      in_tmux_(ranks.size() > 1) {
    for (const int rank : ranks) seats_[rank];
    if (in_tmux_) seats_[TakeSeat::kOutput].unshown = "The job's output:\n";
}

void Seats::open() {
    const Fd terminal = std::move(terminal_);
    Command command{.environment = current_environment(),
                    .in = terminal.get(),
                    .out = terminal.get(),
                    .err = terminal.get()};
    std::erase_if(*command.environment, [](const std::string& text) { return text.starts_with("TMUX="); });
    const auto add = [&](std::initializer_list<std::string> words) {
        command.argv.insert(command.argv.end(), words);
    };
    if (in_tmux_) add({"tmux", "-L", "yasmin", "new-session", "-s", job_});
    for (const auto& [serial, seat] : seats_) {
        if (serial != TakeSeat::kOutput && in_tmux_)
            add({";", "select-layout", "tiled", ";", "split-window"});
        add({own_executable(), std::string(kSeatFlag), job_, std::to_string(serial)});
    }
    if (in_tmux_) add({";", "select-layout", "tiled", ";", "set-option", "mouse", "on"});
    try {
        front_ = Process(command);
        checker_.every(kCheckPeriod);
    } catch (const Error& error) {
        fail_(error.what());
    }
}

void Seats::check_front() {
    const std::optional<int> status = front_.try_wait();
    if (!status) return;
    checker_.stop();
    if (*status != 0) fail_(in_tmux_ ? "tmux could not show the debuggers" : "gdb lost its terminal");
}

void Seats::take(int serial, std::shared_ptr<FrameChannel> line) {
    const auto seat = seats_.find(serial);
    if (seat == seats_.end()) return;
    seat->second.line = std::move(line);
    show({serial, std::exchange(seat->second.unshown, "")});
}

void Seats::show(const Text& text) {
    const auto seat = seats_.find(text.serial);
    if (seat == seats_.end()) return;
    if (seat->second.line) return seat->second.line->send(encode(text));
    seat->second.unshown += text.bytes;
    const auto is_silent = [](const auto& entry) { return entry.second.unshown.empty(); };
    if (terminal_ && std::none_of(seats_.begin(), seats_.end(), is_silent)) open();
}

void Seats::leave(int serial) {
    seats_.erase(serial);
    if (seats_.upper_bound(TakeSeat::kOutput) == seats_.end()) close();
}

void Seats::close() {
    seats_.clear();
    checker_.stop();
    front_.signal(SIGTERM);
    front_.signal(SIGCONT);
    front_.wait();
}

} // namespace yasmin::debug
