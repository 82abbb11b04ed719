#include "launcher/debug/gdb_terminals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "launcher/debug/gdb_terminal.hpp"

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

GdbTerminals::GdbTerminals(EventLoop& loop, std::string job, const std::vector<int>& ranks,
                           std::function<void(const std::string&)> fail)
    : job_(std::move(job)),
      fail_(std::move(fail)),
      terminal_(open_terminal()),
      checker_(loop, [this] { check_frontend(); }),
      in_tmux_(ranks.size() > 1) {
    for (const int rank : ranks) panes_[rank];
    if (in_tmux_) panes_[AttachTerminal::kOutput].unshown = "The job's output:\n";
}

void GdbTerminals::open() {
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
    for (const auto& [global_rank, pane] : panes_) {
        if (global_rank != AttachTerminal::kOutput && in_tmux_)
            add({";", "select-layout", "tiled", ";", "split-window"});
        add({own_executable(), std::string(kGdbTerminalFlag), job_, std::to_string(global_rank)});
    }
    if (in_tmux_) add({";", "select-layout", "tiled", ";", "set-option", "mouse", "on"});
    try {
        frontend_ = Process(command);
        checker_.every(kCheckPeriod);
    } catch (const Error& error) {
        fail_(error.what());
    }
}

void GdbTerminals::check_frontend() {
    const std::optional<int> status = frontend_.try_wait();
    if (!status) return;
    checker_.stop();
    if (*status != 0) fail_(in_tmux_ ? "tmux could not show the debuggers" : "gdb lost its terminal");
}

void GdbTerminals::attach(int global_rank, std::shared_ptr<FrameChannel> channel) {
    const auto pane = panes_.find(global_rank);
    if (pane == panes_.end()) return;
    pane->second.channel = std::move(channel);
    show({global_rank, std::exchange(pane->second.unshown, "")});
}

void GdbTerminals::show(const Text& text) {
    const auto pane = panes_.find(text.global_rank);
    if (pane == panes_.end()) return;
    if (pane->second.channel) return pane->second.channel->send(encode(text));
    pane->second.unshown += text.bytes;
    const auto is_silent = [](const auto& entry) { return entry.second.unshown.empty(); };
    if (terminal_ && std::none_of(panes_.begin(), panes_.end(), is_silent)) open();
}

void GdbTerminals::detach(int global_rank) {
    panes_.erase(global_rank);
    if (panes_.upper_bound(AttachTerminal::kOutput) == panes_.end()) close();
}

void GdbTerminals::close() {
    panes_.clear();
    checker_.stop();
    frontend_.signal(SIGTERM);
    frontend_.signal(SIGCONT);
    frontend_.wait();
}

} // namespace yasmin::debug
