// Booted hosts. A user's multiplexer, on the host where `yasmin boot` ran, holds one login to each of them.
// At the other end a persistent agent forks an agent for each job, and all jobs' messages share that login.
//
// A client connects to the multiplexer and sends a Request. Multiplexers and clients of different versions
// meet when a multiplexer is replaced, so Request and MuxState must keep their form.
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

namespace yasmin::persistent {

/// `yrun --mux` is the multiplexer.
inline constexpr std::string_view kMuxFlag = "--mux";

enum class HostState : std::uint8_t { kStarting, kUp, kDown, kLocal };

struct BootedHost {
    std::string name, user;
    int port = 0, slots = 1;
    std::string listing; ///< An encoded Host, with all that the hostfile said.
    HostState state = HostState::kStarting;
    std::string detail; ///< Why it is down; or while it is up, its `login_identity`, once that is known.
    int jobs = 0;
    void fields(auto& visit) { visit(name, user, port, slots, listing, state, detail, jobs); }

    connect::Destination destination() const { return {name, user, port}; }
};

/// Falls back on the name and slots if the listing is of another build and cannot be read.
Host listing_of(const BootedHost& host);

struct MuxState {
    std::string build; ///< The multiplexer's `build_stamp`.
    std::chrono::seconds idle_limit{0};
    std::vector<std::string> ssh_options;
    std::vector<BootedHost> hosts;
    void fields(auto& visit) { visit(build, idle_limit, ssh_options, hosts); }
};

struct Request {
    enum class Kind : std::uint8_t {
        kList,   ///< Answered with the MuxState.
        kBoot,   ///< Adds the hosts of `state`. Answered with the MuxState once none is starting.
        kHalt,   ///< Answered with the MuxState; then the multiplexer leaves, and the jobs that use it end.
        kRetire, ///< Answered with the MuxState; the multiplexer gives up its name, and leaves after its last
                 ///< job.
        kAgent,  ///< From here on, the connection is a connection to a new agent on the one host of `state`.
    };
    Kind kind = Kind::kList;
    MuxState state;
    void fields(auto& visit) { visit(kind, state); }
};

/// Between a multiplexer and a persistent agent. A channel leads to one agent.
struct MuxMessage {
    enum class Kind : std::uint8_t { kOpen, kFrame, kClose, kHeartbeat, kLeave, kIdentity };
    Kind kind = Kind::kFrame;
    std::int64_t channel = 0;
    std::string_view frame;
    void fields(auto& visit) { visit(kind, channel, frame); }
};

void send_message(FrameChannel& channel, const MuxMessage& message);
MuxMessage decode_mux_message(std::string_view frame);

/// The same for two destinations if and only if they mean one login.
std::string key_of(const connect::Destination& destination);

/// The name on which a user's multiplexer listens.
std::string mux_socket_name(uid_t user);

/// Tells one build of yrun from another.
std::string build_stamp(const std::string& yrun);

/// Empty unless a multiplexer of this very user listens.
Fd connect_to_mux();

/// Nothing if there is no multiplexer, or if it gives no answer within `limit`.
std::optional<MuxState> query_mux(const Request& request,
                                  std::chrono::seconds limit = std::chrono::seconds(2));

/// Starts a multiplexer that takes over the hosts of the present one, if any. With `wait`, returns once it
/// listens.
void start_mux(const std::string& yrun, bool wait);

} // namespace yasmin::persistent
