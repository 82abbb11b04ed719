#include "launcher/mpi/spawn_queue.hpp"

#include "base/error.hpp"

namespace yasmin::mpi {

void SpawnQueue::add(pmi::Spawn spawn, pmi::OnAnswer done) {
    requests_.push_back({std::move(spawn), std::move(done)});
    if (requests_.size() == 1) check_first();
}

void SpawnQueue::check_first() {
    const pmi::Spawn& spawn = requests_.front().spawn;
    std::vector<HostShare> shares;
    try {
        if (spawn.programs.empty()) fail("no program was named");
        for (const SpawnedProgram& program : spawn.programs) {
            if (program.count < 1) fail("cannot start {} ranks", program.count);
        }
        shares = callbacks_.plan_world(spawn.parent, spawn.programs);
    } catch (const Error& error) {
        return answer_first({false, error.what()});
    }
    for (const HostShare& share : shares) awaited_[share.host] = share.host_name;
    for (const HostShare& share : shares)
        callbacks_.send(share.host, encode(SpawnCheck{share.job_plan, share.host_plan}));
}

void SpawnQueue::take(const SpawnCheckResult& report) {
    const auto host = awaited_.extract(report.host);
    if (!host) return;
    if (error_.empty() && !report.error.empty()) error_ = fmt::format("{}: {}", host.mapped(), report.error);
    if (awaited_.empty()) start_first();
}

void SpawnQueue::start_first() {
    pmi::Answer answer;
    try {
        if (!error_.empty()) throw Error(std::exchange(error_, {}));
        answer.data = std::to_string(admit_(requests_.front().spawn, callbacks_.start_world()));
    } catch (const Error& error) {
        callbacks_.drop_world();
        answer = {false, error.what()};
    }
    answer_first(answer);
}

void SpawnQueue::answer_first(const pmi::Answer& answer) {
    const Request& request = requests_.front();
    // MPI's error codes cannot carry the reason.
    if (!answer.ok) callbacks_.tell(request.spawn.parent, "could not spawn: " + answer.data);
    request.done(answer);
    requests_.pop_front();
    if (!requests_.empty()) check_first();
}

} // namespace yasmin::mpi
