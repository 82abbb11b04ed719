#pragma once

#include <map>
#include <memory>
#include <string>

#include "hostfiles/host_list.hpp"
#include "launcher/connect/connector.hpp"
#include "launcher/persistent/mux_protocol.hpp"
#include "launcher/tree/instant_connector.hpp"

namespace yasmin::persistent {

/// Reaches booted hosts through the multiplexer, with no login.
class MuxClient : public tree::InstantConnector {
public:
    /// Null if this user has no multiplexer, if the job wants other `ssh_options` than the multiplexer's
    /// logins had, or if the multiplexer is of another build; that one is then replaced for the next job.
    static std::unique_ptr<MuxClient> find(EventLoop& loop, const std::vector<std::string>& ssh_options);

    MuxClient(EventLoop& loop, const MuxState& state);

    /// Whether its agent is up.
    bool has(const connect::Destination& destination) const;
    /// The `login_identity` of a host that it has; empty if that is not known yet.
    const std::string& identity_of(const connect::Destination& destination) const {
        return hosts_.at(key_of(destination));
    }

private:
    connect::Connection open(const connect::Destination& destination) override;

    std::map<std::string, std::string> hosts_; ///< Identities by `key_of`.
};

/// For --booted: the hosts as they were listed, whether they are up or not. Throws if there are none.
HostList booted_hosts();

} // namespace yasmin::persistent
