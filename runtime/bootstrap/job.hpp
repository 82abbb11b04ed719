#pragma once

#include <array>
#include <cstdint>

#include "base/fd.hpp"
#include "runtime/bootstrap/exchange.hpp"

namespace yasmin::runtime {

/// Where the ranks are. Hosts are numbered in the order of their lowest ranks.
struct Job {
    struct Location {
        std::uint32_t host = 0;
        std::uint32_t local = 0; // among the ranks of that host

        void fields(auto& visit) { visit(host, local); }
    };

    int rank = 0;
    std::vector<Location> locations; // by rank
    std::uint32_t hosts = 1;
    std::uint32_t local_size = 1;
    std::array<unsigned char, 32> secret{};

    int size() const { return static_cast<int>(locations.size()); }
    std::uint32_t host() const { return locations[rank].host; }
    std::uint32_t local_rank() const { return locations[rank].local; }
    bool is_local(int other) const { return locations[other].host == host(); }
};

/// Where a host's ranks find their server.
struct Rendezvous {
    std::string name; // of a local socket
    Fd listener;      // in the host's first rank, which is to start the server on it
};

/// Collective. Finds out which ranks share a host, and shares a new secret.
Job survey_job(Exchange& exchange, Rendezvous& rendezvous);

} // namespace yasmin::runtime
