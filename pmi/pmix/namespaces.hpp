#pragma once

#include <pmix_server.h>

#include <optional>
#include <string>
#include <vector>

#include "pmi/world.hpp"

namespace yasmin::pmi::pmix {

/// A job's worlds as PMIx knows them: a namespace each.
class Namespaces {
public:
    /// `folder` is private to this job on this host.
    Namespaces(std::string job, int host, std::string folder)
        : job_(std::move(job)), folder_(std::move(folder)), host_(host) {}

    /// Tells the library all about a world and admits its ranks on this host. Blocks.
    void add(const WorldMap& map);

    // Any thread may call these.
    int host() const { return host_; }
    pmix_proc_t to_proc(RankId rank) const;
    /// Nothing for a process of some other job.
    std::optional<RankId> to_rank(const pmix_proc_t& proc) const;

private:
    std::string job_, folder_;
    int host_;
    std::vector<int> ranks_on_host_; ///< over all worlds so far
};

} // namespace yasmin::pmi::pmix
