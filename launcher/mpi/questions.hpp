#pragma once

#include <functional>
#include <map>
#include <string>

#include "launcher/mpi/messages.hpp"

namespace yasmin::mpi {

/// Sends a host's requests, and matches the answers to those who wait for them. Does no I/O.
class Questions {
public:
    Questions(int host, std::function<void(std::string)> send) : host_(host), send_(std::move(send)) {}

    void ask(pmi::Request request, pmi::OnAnswer done);
    void take(const Reply& reply);
    /// Ignores a fence that this host has no part in.
    void take(Release release);

private:
    int host_, last_ticket_ = 0;
    std::function<void(std::string)> send_;
    std::map<int, pmi::OnAnswer> by_ticket_;
    std::multimap<pmi::FenceKey, pmi::OnAnswer> by_fence_; ///< equal keys stay in order
};

} // namespace yasmin::mpi
