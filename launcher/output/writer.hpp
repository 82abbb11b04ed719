#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/fd.hpp"

namespace yasmin {
class EventLoop;
}

namespace yasmin::output {

/// A stream or file that output goes to.
struct Target {
    std::string name; ///< For messages. Without `fd`, the path of a file to open for each write.
    Fd fd;
    int error = 0; ///< The first errno; the writer's alone. Later bytes are dropped.
};

/// Writes on a thread of its own, so that a slow reader or disk never stops the loop. The descriptors
/// stay blocking: they are shared with the shell.
class Writer {
public:
    struct Handlers {
        /// The backlog has fallen to nothing.
        std::function<void()> caught_up;
        std::function<void(const std::string& name, int error)> failed;
    };

    /// The handlers are called on the loop, which must not run once this is gone.
    Writer(EventLoop& loop, Handlers handlers);
    /// Does not wait: what is unwritten is lost.
    ~Writer();

    void write(const std::shared_ptr<Target>& target, std::string bytes);

    /// Closes the target after the writes so far, which is when some file systems first report an error.
    void close(const std::shared_ptr<Target>& target);

    /// About the memory that waiting writes take.
    std::size_t backlog() const;
    std::uint64_t bytes_written() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace yasmin::output
