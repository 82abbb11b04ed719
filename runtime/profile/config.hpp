// What a host's first rank and its profiler say to each other, over the socket that is the profiler's
// standard input. Each packet but the last brings a record in a file.
//
//     rank:     a ProfilerConfig, and the ledger's file
//     profiler: its Card
//     rank:     the AddressTable of all hosts' profilers
//     rank:     an empty-handed packet once the job has finished. The profiler hangs up when it is done.
#pragma once

#include "runtime/bootstrap/job.hpp"
#include "runtime/transport/endpoint.hpp"

namespace yasmin::profile {

struct ProfilerConfig {
    std::string destination; ///< As YASMIN_PROFILE has it.
    std::uint32_t host = 0, hosts = 0;
    std::vector<runtime::Job::Location> locations;
    bool crowded = false;

    void fields(auto& visit) { visit(destination, host, hosts, locations, crowded); }
};

struct Card {
    runtime::AddressTable::Host host;
    std::string endpoint;

    void fields(auto& visit) { visit(host, endpoint); }
};

} // namespace yasmin::profile
