// Everything that a HostService and the Coordinator say to each other.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "pmi/requests.hpp"

namespace yasmin::mpi {

/// From a host to the root, which passes a Fetch on to the host that can answer it.
struct Question {
    int host = 0, ticket = 0; ///< of the one that asks
    pmi::Request request;
    void fields(auto& visit) { visit(host, ticket, request); }
};

struct Reply {
    int host = 0, ticket = 0; ///< those of the question
    pmi::Answer answer;
    void fields(auto& visit) { visit(host, ticket, answer); }
};

/// Answers the oldest Fence with this key on every host at once.
struct Release {
    pmi::FenceKey key;
    std::string data;
    void fields(auto& visit) { visit(key, data); }
};

/// Asks for the map of world 0, which most jobs never need. The maps of other worlds come unasked.
struct NeedMap {};

/// Asks a host whether it could start its share of a new world.
struct Rehearsal {
    std::string job_plan, host_plan; ///< encoded
    void fields(auto& visit) { visit(job_plan, host_plan); }
};

struct Rehearsed {
    int host = 0;
    std::string fault; ///< empty if it could
    void fields(auto& visit) { visit(host, fault); }
};

using Message = std::variant<Question, Reply, Release, NeedMap, pmi::WorldMap, Rehearsal, Rehearsed>;

std::string encode(const Message& message);
Message decode(std::string_view bytes);

} // namespace yasmin::mpi
