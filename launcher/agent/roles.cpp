#include "launcher/agent/roles.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/log.hpp"
#include "launcher/agent/agent.hpp"
#include "launcher/tree/child_connections.hpp"
#include "launcher/tree/relay.hpp"
#include "plugins/manager.hpp"

namespace yasmin::agent {

protocol::Down await_role(const tree::Parent& parent) {
    const std::optional<std::string> frame = read_frame(parent.streams.in.get());
    if (!frame) ::_exit(0);
    return protocol::decode_down(*frame);
}

Supervisor supervisor_of(const protocol::Assign& assignment) {
    if (starts_steps(assignment.config.connect.via)) return Supervisor::kStep;
    return assignment.config.in_allocation ? Supervisor::kManager : Supervisor::kNone;
}

void run_agent(tree::Parent parent, const protocol::Assign& assignment, std::vector<StepTask> tasks) {
    raise_descriptor_limit();
    EventLoop loop;
    const Agent agent(loop, std::move(parent), assignment, std::move(tasks));
    loop.run();
    log::set_sink(nullptr);
}

void run_relay(tree::Parent parent, protocol::Assign assignment) {
    ::prctl(PR_SET_NAME, "yasmin-relay");
    std::signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    assignment.config.connect.may_prompt = false;

    EventLoop loop;
    tree::ChildConnections connections(loop, assignment.config.connect);
    std::optional<tree::Relay> relay;
    std::optional<tree::ParentConnection> connection;
    Deferred leave_if_finished(loop, [&] {
        if (relay->finished()) connection->when_sent([&] { loop.stop(); });
    });
    const auto from_above = [&](const protocol::Down& message) {
        relay->from_above(message);
        leave_if_finished.arm();
    };
    connection.emplace(loop, std::move(parent), assignment,
                       tree::ParentConnection::Handlers{from_above, [&] { loop.stop(); }});
    relay.emplace(std::move(assignment), connections, [&](const protocol::Up& message) {
        connection->send(message);
        leave_if_finished.arm();
    });
    connections.serve(relay->branch());
    loop.run();
}

} // namespace yasmin::agent
