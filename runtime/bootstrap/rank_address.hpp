// Where a rank of yrun's reaches its agent without the socket that it was given. See pmi/rank_socket.h.
#pragma once

#include <optional>

namespace yasmin::runtime {

struct RankAddress {
    int port = 0, id = 0;
    bool operator==(const RankAddress&) const = default;
};

/// From PMI_PORT and PMI_ID. Nothing unless yrun is the launcher that has set the variables last.
std::optional<RankAddress> address_in_environment();

/// From the name of the rank's socket, if this process has that.
std::optional<RankAddress> address_in_own_socket();

/// The same, or from the nearest ancestor that has it. Nothing if a Yasmin or MPI program lies on the way to
/// the farthest: that is the rank.
std::optional<RankAddress> address_in_inherited_socket();

} // namespace yasmin::runtime
