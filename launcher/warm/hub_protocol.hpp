// Booted hosts. A user's hub, on the host where `yasmin boot` ran, holds one login to each of them. At
// the other end a resident forks an agent for each job, and all jobs' messages share that login.
//
// A client connects to the hub and sends a Request. Hubs and clients of different versions meet when a
// hub is replaced, so Request and Roster must keep their form.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/framing.hpp"
#include "hostfiles/host_list.hpp"
#include "launcher/connect/connector.hpp"

namespace yasmin::warm {

/// `yrun --hub` is the hub.
inline constexpr std::string_view kHubFlag = "--hub";

enum class HostState : std::uint8_t { kStarting, kUp, kDown, kLocal };

struct BootedHost {
    std::string name, user;
    int port = 0, slots = 1;
    std::string listing; ///< An encoded Host, with all that the hostfile said.
    HostState state = HostState::kStarting;
    std::string trouble; ///< Why it is down.
    int jobs = 0;
    void fields(auto& visit) { visit(name, user, port, slots, listing, state, trouble, jobs); }

    connect::Destination destination() const { return {name, user, port}; }
};

/// Falls back on the name and slots if the listing is of another build and cannot be read.
Host listing_of(const BootedHost& host);

struct Roster {
    std::string build; ///< The hub's `build_stamp`.
    std::chrono::seconds idle_limit{0};
    std::vector<std::string> ssh_options;
    std::vector<BootedHost> hosts;
    void fields(auto& visit) { visit(build, idle_limit, ssh_options, hosts); }
};

struct Request {
    enum class Kind : std::uint8_t {
        kList,   ///< Answered with the Roster.
        kBoot,   ///< Adds the hosts of `roster`. Answered with the Roster once none is starting.
        kHalt,   ///< Answered with the Roster; then the hub leaves, and the jobs that use it end.
        kRetire, ///< Answered with the Roster; the hub gives up its name, and leaves after its last job.
        kAgent,  ///< From here on, the connection is a link to a new agent on the one host of `roster`.
    };
    Kind kind = Kind::kList;
    Roster roster;
    void fields(auto& visit) { visit(kind, roster); }
};

/// Between a hub and a resident. A channel leads to one agent.
struct Carried {
    enum class Kind : std::uint8_t { kOpen, kFrame, kClose, kBeat, kLeave };
    Kind kind = Kind::kFrame;
    std::int64_t channel = 0;
    std::string_view frame;
    void fields(auto& visit) { visit(kind, channel, frame); }
};

void carry(FrameChannel& link, const Carried& carried);
Carried decode_carried(std::string_view frame);

/// The same for two destinations if and only if they mean one login.
std::string key_of(const connect::Destination& destination);

/// The name on which a user's hub listens.
std::string hub_name(uid_t user);

/// Tells one build of yrun from another.
std::string build_stamp(const std::string& yrun);

/// Empty unless a hub of this very user listens.
Fd connect_to_hub();

/// Nothing if there is no hub, or if it gives no answer within `limit`.
std::optional<Roster> ask_hub(const Request& request, std::chrono::seconds limit = std::chrono::seconds(2));

/// Starts a hub that takes over the hosts of the present one, if any. With `wait`, returns once it listens.
void start_hub(const std::string& yrun, bool wait);

} // namespace yasmin::warm
