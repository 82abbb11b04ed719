// Everything that a HostService and the Coordinator say to each other.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "pmi/requests.hpp"

namespace yasmin::mpi {

/// From a host to the root, which passes a Fetch on to the host that can answer it.
struct HostRequest {
    int host = 0, request_id = 0; ///< of the one that asks
    pmi::Request request;
    void fields(auto& visit) { visit(host, request_id, request); }
};

struct Reply {
    int host = 0, request_id = 0; ///< those of the question
    pmi::Answer answer;
    void fields(auto& visit) { visit(host, request_id, answer); }
};

/// Answers the oldest Fence with this key on every host at once.
struct FenceComplete {
    pmi::FenceKey key;
    std::string data;
    void fields(auto& visit) { visit(key, data); }
};

/// Asks for the map of world 0, which most jobs never need. The maps of other worlds come without a request.
struct NeedMap {};

/// Asks a host whether it could start its share of a new world.
struct SpawnCheck {
    std::string job_plan, host_plan; ///< encoded
    void fields(auto& visit) { visit(job_plan, host_plan); }
};

struct SpawnCheckResult {
    int host = 0;
    std::string error; ///< empty if it could
    void fields(auto& visit) { visit(host, error); }
};

using Message =
    std::variant<HostRequest, Reply, FenceComplete, NeedMap, pmi::WorldMap, SpawnCheck, SpawnCheckResult>;

std::string encode(const Message& message);
Message decode(std::string_view bytes);

} // namespace yasmin::mpi
