#pragma once

#include <functional>
#include <memory>
#include <string>

namespace yasmin {
class EventLoop;
}

namespace yasmin::job {

/// Reads yrun's standard input, a block whenever one is allowed, on a thread of its own. It never makes
/// the descriptor non-blocking, waits while yrun is in the background of a terminal, and leaves a
/// file's position alone, so that the next reader starts where this one did.
class InputReader {
public:
    /// `deliver` is called on the loop. An empty block is the end.
    InputReader(EventLoop& loop, std::function<void(std::string block)> deliver);
    ~InputReader();

    void allow(int blocks);

    /// False if standard input is /dev/null, which ranks can have without any help.
    static bool needed();

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace yasmin::job
