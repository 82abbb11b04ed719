#include "launcher/connect/starter_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "base/event_loop.hpp"
#include "base/text.hpp"

namespace yasmin::connect {

using namespace std::chrono_literals;

StarterProcess::StarterProcess(Command command, const StepStarter* step,
                               std::shared_ptr<ExitingStarters> exiting)
    : name_(command.argv[0]), step_(step), exiting_(std::move(exiting)) {
    Pipe pipe = make_pipe();
    command.out = command.err = pipe.write.get();
    command.own_session = true;
    process_ = Process(command);
    output_ = std::move(pipe.read);
    set_nonblocking(output_.get());
}

StarterProcess::~StarterProcess() {
    if (step_ && !all_connected_) process_.signal(SIGTERM); // it may still be waiting for its step
    exiting_->keep(std::move(process_), std::move(output_));
}

bool StarterProcess::drain() {
    constexpr std::size_t kMaxKept = 1 << 16;
    char block[4096];
    const ssize_t count = ::read(output_.get(), block, sizeof block);
    if (count > 0 && printed_.size() < kMaxKept) printed_.append(block, count);
    return count == 0;
}

bool StarterProcess::has_ended() {
    if (!status_) status_ = process_.try_wait();
    return status_.has_value();
}

std::string StarterProcess::error_message() const {
    const std::string_view whole_lines = std::string_view(printed_).substr(0, printed_.rfind('\n') + 1);
    return step_ ? last_line(step_->error_message(whole_lines)) : "";
}

std::string StarterProcess::last_error() {
    await_error_message();
    if (std::string words = error_message(); !words.empty()) return words;
    if (!trimmed(printed_).empty()) return last_line(printed_);
    return has_ended() && *status_ ? fmt::format("{} ended with status {}", name_, *status_) : "";
}

/// An agent's stream may end a moment before its starter says why, and the starter's note of a failed
/// exit may overtake what the agent printed before it.
void StarterProcess::await_error_message() {
    const Millis start = EventLoop::now();
    for (pollfd output{output_.get(), POLLIN}; !drain();) {
        const std::string words = error_message();
        if (!words.empty() && !contains(words, step_->bare_exit)) return;
        const Millis left = start + (words.empty() ? 200ms : 2000ms) - EventLoop::now();
        if (left <= 0ms) return;
        ::poll(&output, 1, static_cast<int>(left.count()));
    }
}

} // namespace yasmin::connect
