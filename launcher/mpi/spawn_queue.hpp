#pragma once

#include <deque>
#include <map>

#include "launcher/mpi/coordinator.hpp"
#include "launcher/mpi/messages.hpp"

namespace yasmin::mpi {

/// Carries out spawns, one at a time. A world starts only once each of its hosts has found its programs, so a
/// spawn that fails leaves nothing behind, and its parent can go on. Does no I/O.
class SpawnQueue {
public:
    /// Takes a world that has started into the job, and returns its number.
    using Admit = std::function<int(const pmi::Spawn&, Started)>;

    /// `callbacks` must outlive this.
    SpawnQueue(const JobCallbacks& callbacks, Admit admit)
        : callbacks_(callbacks), admit_(std::move(admit)) {}

    void add(pmi::Spawn spawn, pmi::OnAnswer done);
    /// Ignores a host that is not awaited.
    void take(const SpawnCheckResult& report);

private:
    struct Request {
        pmi::Spawn spawn;
        pmi::OnAnswer done;
    };

    void check_first();
    void start_first();
    void answer_first(const pmi::Answer& answer);

    const JobCallbacks& callbacks_;
    Admit admit_;
    std::deque<Request> requests_;
    std::map<int, std::string>
        awaited_;       ///< the first request's hosts that have yet to report, with their names
    std::string error_; ///< the first that was reported
};

} // namespace yasmin::mpi
