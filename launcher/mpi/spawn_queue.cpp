#include "launcher/mpi/spawn_queue.hpp"

#include "base/error.hpp"

namespace yasmin::mpi {

void SpawnQueue::add(pmi::Spawn spawn, pmi::OnAnswer done) {
    requests_.push_back({std::move(spawn), std::move(done)});
    if (requests_.size() == 1) rehearse_first();
}

void SpawnQueue::rehearse_first() {
    const pmi::Spawn& spawn = requests_.front().spawn;
    std::vector<Share> shares;
    try {
        if (spawn.programs.empty()) fail("no program was named");
        for (const SpawnedProgram& program : spawn.programs) {
            if (program.count < 1) fail("cannot start {} ranks", program.count);
        }
        shares = links_.plan_world(spawn.parent, spawn.programs);
    } catch (const Error& error) {
        return answer_first({false, error.what()});
    }
    for (const Share& share : shares) awaited_[share.host] = share.host_name;
    for (const Share& share : shares)
        links_.send(share.host, encode(Rehearsal{share.job_plan, share.host_plan}));
}

void SpawnQueue::take(const Rehearsed& report) {
    const auto host = awaited_.extract(report.host);
    if (!host) return;
    if (fault_.empty() && !report.fault.empty()) fault_ = fmt::format("{}: {}", host.mapped(), report.fault);
    if (awaited_.empty()) start_first();
}

void SpawnQueue::start_first() {
    pmi::Answer answer;
    try {
        if (!fault_.empty()) throw Error(std::exchange(fault_, {}));
        answer.data = std::to_string(admit_(requests_.front().spawn, links_.start_world()));
    } catch (const Error& error) {
        links_.drop_world();
        answer = {false, error.what()};
    }
    answer_first(answer);
}

void SpawnQueue::answer_first(const pmi::Answer& answer) {
    const Request& request = requests_.front();
    // MPI's error codes cannot carry the reason.
    if (!answer.ok) links_.tell(request.spawn.parent, "could not spawn: " + answer.data);
    request.done(answer);
    requests_.pop_front();
    if (!requests_.empty()) rehearse_first();
}

} // namespace yasmin::mpi
