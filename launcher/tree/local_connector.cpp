#include "launcher/tree/local_connector.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/connect/greeting.hpp"
#include "launcher/tree/instant_connector.hpp"

namespace yasmin::tree {
namespace {

constexpr int kOutputBuffer = 1 << 20; // takes the agent's blocks whole, if the system allows as much

class LocalAgent : public connect::Session {
public:
    explicit LocalAgent(int stream) {
        Pipe errors = make_pipe();
        process_ =
            Process({.argv = {own_executable(), std::string(connect::kAgentFlag), std::string(kLocalFlag)},
                     .in = stream,
                     .err = errors.write.get(),
                     .own_session = true});
        errors_ = std::move(errors.read);
        set_nonblocking(errors_.get());
    }

    /// An agent that has lost its connection ends by itself, and must not be killed while it clears up.
    ~LocalAgent() override {
        pollfd end{errors_.get(), 0, 0};
        if (TEMP_FAILURE_RETRY(::poll(&end, 1, kLongestWait)) == 1) process_.wait();
        process_.release();
    }

    /// An agent that fails closes its stream a moment before it says why.
    std::string last_error() override {
        pollfd words{errors_.get(), POLLIN, 0};
        TEMP_FAILURE_RETRY(::poll(&words, 1, kLongestWait));
        char text[4096];
        const ssize_t size = ::read(errors_.get(), text, sizeof text);
        return size > 0 ? last_line({text, static_cast<std::size_t>(size)}) : "";
    }

private:
    static constexpr int kLongestWait = 2000; // ms

    Process process_;
    Fd errors_;
};

class LocalConnector : public InstantConnector {
public:
    using InstantConnector::InstantConnector;

private:
    connect::Connection open(const connect::Destination&) override {
        auto [ours, theirs] = make_socket_pair();
        ::setsockopt(theirs.get(), SOL_SOCKET, SO_SNDBUF, &kOutputBuffer, sizeof kOutputBuffer);
        return {std::move(ours), std::make_unique<LocalAgent>(theirs.get())};
    }
};

} // namespace

std::unique_ptr<connect::Connector> make_local_connector(EventLoop& loop) {
    return std::make_unique<LocalConnector>(loop);
}

} // namespace yasmin::tree
