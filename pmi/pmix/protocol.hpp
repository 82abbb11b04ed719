// What an agent and its pmix-server say to each other.
//
// The server is started as `pmix-server JOB HOST`. These messages travel on its standard input, and
// its standard output is the door: a socket on which the agent passes it clients' connections.
#pragma once

#include <variant>

#include "pmi/requests.hpp"

namespace yasmin::pmi::pmix {

/// The name of the server's process, and its own namespace, which is part of its address.
constexpr const char* kServerName = "yasmin-pmix";

/// Both sides ask: the agent only for a Fetch. Ticket 0 wants no answer.
struct Asked {
    int ticket = 0;
    Request request;
    void fields(auto& visit) { visit(ticket, request); }
};

struct Answered {
    int ticket = 0;
    Answer answer;
    void fields(auto& visit) { visit(ticket, answer); }
};

/// The server has taken in the next WorldMap, and that world's clients may connect.
struct Registered {};

struct Joined {
    RankId rank;
    void fields(auto& visit) { visit(rank); }
};

/// The client is held until this is answered, so that its exit cannot overtake the news.
struct Finalized {
    int ticket = 0;
    RankId rank;
    void fields(auto& visit) { visit(ticket, rank); }
};

using Message = std::variant<Asked, Answered, WorldMap, Registered, Joined, Finalized>;

} // namespace yasmin::pmi::pmix
