#pragma once

#include <functional>
#include <map>
#include <string>

#include "launcher/mpi/messages.hpp"

namespace yasmin::mpi {

/// Sends a host's requests, and matches the answers to those who wait for them. Does no I/O.
class PendingRequests {
public:
    PendingRequests(int host, std::function<void(std::string)> send) : host_(host), send_(std::move(send)) {}

    void ask(pmi::Request request, pmi::OnAnswer done);
    void take(const Reply& reply);
    /// Ignores a fence that this host has no part in.
    void take(FenceComplete complete);

private:
    int host_, last_request_id_ = 0;
    std::function<void(std::string)> send_;
    std::map<int, pmi::OnAnswer> by_id_;
    std::multimap<pmi::FenceKey, pmi::OnAnswer> by_fence_; ///< equal keys stay in order
};

} // namespace yasmin::mpi
