// Starts yrun's agent on other hosts and hands back a byte stream to each.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "plugins/manager.hpp"

namespace yasmin {
class EventLoop;
}

namespace yasmin::connect {

struct Destination {
    std::string host;
    std::string user; ///< empty: as the user's ssh configuration says
    int port = 0;     ///< 0: likewise

    void fields(auto& visit) { visit(host, user, port); }
};

/// Plain data, so that an agent can be sent the settings with which to reach its own children.
struct Settings {
    std::string via;                      ///< "libssh", "ssh", "rsh", or empty to choose for each host
    std::vector<std::string> ssh_options; ///< each as for `ssh -o`
    std::string agent_path;               ///< where the hosts should have yrun; empty: where this one is
    bool copy_agent = false;              ///< send this yrun to a host that has another version
    bool may_prompt = false;              ///< ssh may ask on the terminal; never true for an agent
    bool keep_going = false;              ///< a host that fails must not take others along
    bool is_relay = false;                ///< its parent tries the hosts that this process cannot reach
    StepOptions step;                     ///< where `via` names a manager that starts agents as a step

    void fields(auto& visit) { visit(via, ssh_options, agent_path, copy_agent, is_relay); }
};

/// Whatever carries a stream: a session, a process. Destroying it hangs up without waiting for the
/// host, and what has not left by then is lost.
class Session {
public:
    virtual ~Session() = default;
    /// Once the stream has ended: one line on why, such as the agent's last error message. May be empty.
    virtual std::string last_error() = 0;
};

/// The session's last error, or a plain statement if it has none or is null.
inline std::string why_closed(Session* session) {
    const std::string words = session ? session->last_error() : "";
    return words.empty() ? "the connection was closed" : words;
}

/// The way to one agent, which runs, is of our version, and has sent nothing that `stream` lacks.
struct Connection {
    Fd stream; ///< a non-blocking stream socket; shutting down its writing side reaches the agent
    std::unique_ptr<Session> session;
    std::string fallback_reason; ///< if the system's ssh had to replace libssh: why
};

/// Exactly one of these is called for each destination, with its index in the batch, from the event
/// loop and never from within `connect`.
struct Outcomes {
    std::function<void(std::size_t index, Connection connection)> connected;
    /// `reason` is one line that does not repeat the host: "cannot reach HOST: REASON" reads well.
    std::function<void(std::size_t index, std::string reason)> failed;
};

class Connector {
public:
    /// Abandons the attempts under way, with no further call. Those that have reached an sshd get a few
    /// seconds to authenticate first. Connections live on.
    virtual ~Connector() = default;
    /// Starts an agent on every destination, concurrently. May be called again for more.
    virtual void connect(std::vector<Destination> batch, Outcomes outcomes) = 0;
};

/// Reaches hosts through libssh, ssh or rsh. Costs nothing until it is given a host.
std::unique_ptr<Connector> make_connector(EventLoop& loop, Settings settings);

/// Whether ssh may be asking the user something: nothing else should draw on the terminal.
bool is_asking_user();

/// The program and arguments that run a shell command on a host, with its three streams attached.
using StarterCommand =
    std::function<std::vector<std::string>(const Destination&, const std::string& command)>;

/// Where a resource manager's starter differs from rsh.
struct StarterTraits {
    bool must_end_by_itself = false;
    std::string busy; ///< if not empty: part of a refusal that may not last
};

/// Reaches each host through its own run of a starter that works as rsh does.
std::unique_ptr<Connector> make_starter_connector(EventLoop& loop, Settings settings, StarterCommand starter,
                                                  StarterTraits traits = {});

} // namespace yasmin::connect
