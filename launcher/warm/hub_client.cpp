#include "launcher/warm/hub_client.hpp"

#include "base/framing.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"

namespace yasmin::warm {
namespace {

std::string key_of(const connect::Destination& destination) {
    return fmt::format("{}@{}:{}", destination.user, lowercase(destination.host), destination.port);
}

bool is_current(const Roster& roster) { return roster.build == build_stamp("/proc/self/exe"); }

} // namespace

std::unique_ptr<HubClient> HubClient::find(EventLoop& loop) {
    const std::optional<Roster> roster = ask_hub({});
    if (!roster) return nullptr;
    if (is_current(*roster)) return std::make_unique<HubClient>(loop, *roster);
    log::info("the booted agents are of another build; replacing them");
    start_hub(own_executable(), false);
    return nullptr;
}

HubClient::HubClient(EventLoop& loop, const Roster& roster) : InstantConnector(loop) {
    for (int index = 0; index < std::ssize(roster.hosts); ++index) {
        const BootedHost& host = roster.hosts[index];
        if (host.state == HostState::kUp) hosts_[key_of(host.destination())] = index;
    }
}

bool HubClient::has(const connect::Destination& destination) const {
    return hosts_.contains(key_of(destination));
}

connect::Link HubClient::open(const connect::Destination& destination) {
    Fd hub = connect_to_hub();
    const Request request{Request::Kind::kAgent, hosts_.at(key_of(destination))};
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
