#pragma once

#include "runtime/host/mail.hpp"

namespace yasmin::runtime {

/// What this layer offers a rank's groups, locks and segments.
struct Services {
    Services(Job surveyed, Rendezvous rendezvous)
        : job(std::move(surveyed)), server(job, std::move(rendezvous)), waiter(server.board(), job) {}

    const Job job;
    ServerLine server;
    Waiter waiter;
    std::unique_ptr<Mail> mail; // null in a job of one host
};

} // namespace yasmin::runtime
