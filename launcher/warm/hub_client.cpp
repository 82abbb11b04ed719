#include "launcher/warm/hub_client.hpp"

#include "base/framing.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/wire.hpp"

namespace yasmin::warm {
std::unique_ptr<HubClient> HubClient::find(EventLoop& loop, const std::vector<std::string>& ssh_options) {
    const std::optional<Roster> roster = ask_hub({});
    if (!roster || (!ssh_options.empty() && ssh_options != roster->ssh_options)) return nullptr;
    if (roster->build == build_stamp("/proc/self/exe")) return std::make_unique<HubClient>(loop, *roster);
    log::info("the booted agents are of another build; replacing them");
    start_hub(own_executable(), false);
    return nullptr;
}

HubClient::HubClient(EventLoop& loop, const Roster& roster) : InstantConnector(loop) {
    for (const BootedHost& host : roster.hosts) {
        if (host.state == HostState::kUp) hosts_.insert(key_of(host.destination()));
    }
}

bool HubClient::has(const connect::Destination& destination) const {
    return hosts_.contains(key_of(destination));
}

connect::Link HubClient::open(const connect::Destination& destination) {
    Fd hub = connect_to_hub();
    const Request request{Request::Kind::kAgent,
                          {.hosts = {{destination.host, destination.user, destination.port}}}};
    if (!hub || !send_frame(hub.get(), wire::encode(request))) fail("the hub has gone");
    return {std::move(hub), nullptr};
}

HostList booted_hosts() {
    const std::optional<Roster> roster = ask_hub({});
    if (!roster || roster->hosts.empty()) fail("no hosts are booted; start with: yasmin boot -f HOSTFILE");
    HostList hosts;
    for (const BootedHost& host : roster->hosts) hosts.add(listing_of(host));
    return hosts;
}

} // namespace yasmin::warm
