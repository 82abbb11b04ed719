#include "launcher/connect/starter_run.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "base/event_loop.hpp"
#include "base/text.hpp"

namespace yasmin::connect {

using namespace std::chrono_literals;

StarterRun::StarterRun(Command command, const StepStarter* step, std::shared_ptr<Stragglers> stragglers)
    : name_(command.argv[0]), step_(step), stragglers_(std::move(stragglers)) {
    Pipe pipe = make_pipe();
    command.out = command.err = pipe.write.get();
    command.own_session = true;
    process_ = Process(command);
    output_ = std::move(pipe.read);
    set_nonblocking(output_.get());
}

StarterRun::~StarterRun() {
    if (step_ && !all_have_called_) process_.signal(SIGTERM); // it may still be waiting for its step
    stragglers_->keep(std::move(process_), std::move(output_));
}

bool StarterRun::drain() {
    constexpr std::size_t kMostKept = 1 << 16;
    char block[4096];
    const ssize_t count = ::read(output_.get(), block, sizeof block);
    if (count > 0 && printed_.size() < kMostKept) printed_.append(block, count);
    return count == 0;
}

bool StarterRun::has_ended() {
    if (!status_) status_ = process_.try_wait();
    return status_.has_value();
}

std::string StarterRun::complaint() const {
    const std::string_view whole_lines = std::string_view(printed_).substr(0, printed_.rfind('\n') + 1);
    return step_ ? last_line(step_->complaint(whole_lines)) : "";
}

std::string StarterRun::last_words() {
    await_complaint();
    if (std::string words = complaint(); !words.empty()) return words;
    if (!trimmed(printed_).empty()) return last_line(printed_);
    return has_ended() && *status_ ? fmt::format("{} ended with status {}", name_, *status_) : "";
}

/// An agent's stream may end a moment before its starter says why, and the starter's note of a failed
/// exit may overtake what the agent printed before it.
void StarterRun::await_complaint() {
    const Millis start = EventLoop::now();
    for (pollfd output{output_.get(), POLLIN}; !drain();) {
        const std::string words = complaint();
        if (!words.empty() && !contains(words, step_->bare_exit)) return;
        const Millis left = start + (words.empty() ? 200ms : 2000ms) - EventLoop::now();
        if (left <= 0ms) return;
        ::poll(&output, 1, static_cast<int>(left.count()));
    }
}

} // namespace yasmin::connect
