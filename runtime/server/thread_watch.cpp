#include "runtime/server/thread_watch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace yasmin::runtime {

std::optional<ThreadWatch::Figures> ThreadWatch::read() const {
    char text[80] = {};
    if (pread(file_.get(), text, sizeof text - 1, 0) <= 0) return {};
    char* rest = text;
    std::strtoll(rest, &rest, 10); // the time that it has run
    const Figures figures{std::strtoll(rest, &rest, 10), std::strtoll(rest, &rest, 10)};
    return figures.turns > 0 ? std::optional(figures) : std::nullopt;
}

void ThreadWatch::note_asleep() {
    if (!file_)
        file_.reset(
            open(fmt::format("/proc/{}/task/{}/schedstat", process_, thread_).c_str(), O_RDONLY | O_CLOEXEC));
    asleep_ = read();
}

std::optional<Duration> ThreadWatch::wake_delay() const {
    const std::optional<Figures> now = asleep_ ? read() : std::nullopt;
    if (!now) return 0ns;
    if (now->turns == asleep_->turns) return {};
    return Duration(now->waited_ns - asleep_->waited_ns);
}

} // namespace yasmin::runtime
