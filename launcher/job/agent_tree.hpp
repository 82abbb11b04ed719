#pragma once

#include <memory>
#include <vector>

#include "launcher/job/attempt_context.hpp"
#include "launcher/persistent/mux_client.hpp"
#include "launcher/tree/child_connections.hpp"

namespace yasmin::job {

/// The root of the tree of agents: configures it, and chooses how each host gets its agent.
class AgentTree {
public:
    /// `owner` gets what the agents send.
    AgentTree(const AttemptContext& context, const stage::Manifest& staged, tree::Branch::Owner& owner);

    /// What `branch` needs to start an agent on the job's host number `index`.
    protocol::Member member_for(int index, const HostPlan& host) const;

    /// Whether it is certain, without asking them, that no two of the members are one host.
    bool known_to_differ(const std::vector<protocol::Member>& members) const;

    tree::Branch& branch() { return branch_; }
    void send(const protocol::Down& message) { branch_.send(message); }
    bool idle() const { return branch_.idle(); }

private:
    const bool may_skip_login_;
    const std::unique_ptr<persistent::MuxClient> mux_;
    tree::ChildConnections connections_;
    tree::Branch branch_;
};

} // namespace yasmin::job
