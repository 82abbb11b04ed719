#pragma once

#include <memory>
#include <set>
#include <string>

#include "hostfiles/host_list.hpp"
#include "launcher/connect/connector.hpp"
#include "launcher/tree/instant_connector.hpp"
#include "launcher/warm/hub_protocol.hpp"

namespace yasmin::warm {

/// Reaches booted hosts through the hub, with no login.
class HubClient : public tree::InstantConnector {
public:
    /// Null if this user has no hub, if the job wants other `ssh_options` than the hub's logins had, or if
    /// the hub is of another build; that one is then replaced for the next job.
    static std::unique_ptr<HubClient> find(EventLoop& loop, const std::vector<std::string>& ssh_options);

    HubClient(EventLoop& loop, const Roster& roster);

    /// Whether its agent is up.
    bool has(const connect::Destination& destination) const;

private:
    connect::Link open(const connect::Destination& destination) override;

    std::set<std::string> hosts_;
};

/// For --booted: the hosts as they were listed, whether they are up or not. Throws if there are none.
HostList booted_hosts();

} // namespace yasmin::warm
