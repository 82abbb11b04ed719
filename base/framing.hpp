// Messages over a byte stream: each is its length, in four bytes, and then itself.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace yasmin {

class EventLoop;

/// Exchanges frames without ever blocking. What is sent in one turn of the loop leaves in one write.
/// It may be destroyed from its own callbacks. The process must not let SIGPIPE end it.
class FrameChannel {
public:
    struct Handlers {
        std::function<void(std::string_view frame)> received;
        /// Called once, when the peer is gone and all that it sent has been received.
        std::function<void()> closed;
    };

    /// Without `out`, `in` serves both ways.
    FrameChannel(EventLoop& loop, Fd in, Fd out, Handlers handlers);
    FrameChannel(const FrameChannel&) = delete;
    /// Makes one last try to write what is queued.
    ~FrameChannel();

    void send(std::string_view frame);
    /// Sends whatever `fill` appends to the string, which saves a copy.
    void send_with(const std::function<void(std::string&)>& fill);

    /// Calls back, perhaps at once, when nothing is left to write or nothing more can be.
    void when_sent(std::function<void()> callback);

    /// Whether any byte has arrived since the last call.
    bool take_activity();

    /// The descriptor that is read.
    int input() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// For blocking descriptors. Reads nothing beyond the frame. Empty if the stream ends first.
std::optional<std::string> read_frame(int fd);

/// The bytes that carry a frame.
std::string framed(std::string_view frame);

/// For blocking sockets. False if the peer is gone.
bool send_frame(int socket, std::string_view frame);

} // namespace yasmin
