#include "launcher/persistent/mux_client.hpp"

#include "base/framing.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/wire.hpp"

namespace yasmin::persistent {
std::unique_ptr<MuxClient> MuxClient::find(EventLoop& loop, const std::vector<std::string>& ssh_options) {
    const std::optional<MuxState> state = query_mux({});
    if (!state || (!ssh_options.empty() && ssh_options != state->ssh_options)) return nullptr;
    if (state->build == build_stamp("/proc/self/exe")) return std::make_unique<MuxClient>(loop, *state);
    log::info("the booted agents are of another build; replacing them");
    start_mux(own_executable(), false);
    return nullptr;
}

MuxClient::MuxClient(EventLoop& loop, const MuxState& state) : InstantConnector(loop) {
    for (const BootedHost& host : state.hosts) {
        if (host.state == HostState::kUp) hosts_.emplace(key_of(host.destination()), host.detail);
    }
}

bool MuxClient::has(const connect::Destination& destination) const {
    return hosts_.contains(key_of(destination));
}

connect::Connection MuxClient::open(const connect::Destination& destination) {
    Fd mux = connect_to_mux();
    const Request request{Request::Kind::kAgent,
                          {.hosts = {{destination.host, destination.user, destination.port}}}};
    if (!mux || !send_frame(mux.get(), wire::encode(request))) fail("the multiplexer has gone");
    return {std::move(mux), nullptr};
}

HostList booted_hosts() {
    const std::optional<MuxState> state = query_mux({});
    if (!state || state->hosts.empty()) fail("no hosts are booted; start with: yasmin boot -f HOSTFILE");
    HostList hosts;
    for (const BootedHost& host : state->hosts) hosts.add(listing_of(host));
    return hosts;
}

} // namespace yasmin::persistent
