#pragma once

#include "runtime/ipc/messaging.hpp"

namespace yasmin::runtime {

/// What this layer offers a rank's groups, locks and segments.
struct Services {
    Services(Job found, Rendezvous rendezvous)
        : job(std::move(found)), server(job, std::move(rendezvous)), waiter(server.control_block(), job) {
        server.control_block().budget.join(job.local_size, job.hosts);
    }

    const Job job;
    ServerConnection server;
    Waiter waiter;
    std::unique_ptr<Messaging> messaging; // null in a job of one host
};

} // namespace yasmin::runtime
