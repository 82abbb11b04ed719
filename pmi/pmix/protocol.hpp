// What an agent and its pmix-server say to each other.
//
// The server is started as `pmix-server JOB HOST`. These messages travel on its standard input, and
// its standard output is the hand-off socket, on which the agent passes it clients' connections.
#pragma once

#include <variant>

#include "pmi/requests.hpp"

namespace yasmin::pmi::pmix {

/// The name of the server's process, and its own namespace, which is part of its address.
constexpr const char* kServerName = "yasmin-pmix";

/// Both sides ask: the agent only for a Fetch. Request id 0 wants no answer.
struct Asked {
    int request_id = 0;
    Request request;
    void fields(auto& visit) { visit(request_id, request); }
};

struct Answered {
    int request_id = 0;
    Answer answer;
    void fields(auto& visit) { visit(request_id, answer); }
};

/// The server has taken in the next WorldMap, and that world's clients may connect.
struct Registered {};

struct Joined {
    RankId rank;
    void fields(auto& visit) { visit(rank); }
};

/// The client is held until this is answered, so that its exit cannot overtake this message.
struct Finalized {
    int request_id = 0;
    RankId rank;
    void fields(auto& visit) { visit(request_id, rank); }
};

using Message = std::variant<Asked, Answered, WorldMap, Registered, Joined, Finalized>;

} // namespace yasmin::pmi::pmix
