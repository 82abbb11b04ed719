// What a host's first rank and its profiler say to each other, over the socket that is the profiler's
// standard input. Each packet but the last brings a record in a file.
//
//     rank:     a ProfilerConfig, and the trace buffer's file
//     profiler: its ProfilerAddress
//     rank:     the AddressTable of all hosts' profilers
//     rank:     a packet with no file, once the job has finished. The profiler then closes the socket.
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

struct ProfilerAddress {
    runtime::AddressTable::Host host;
    std::string endpoint;

    void fields(auto& visit) { visit(host, endpoint); }
};

} // namespace yasmin::profile
