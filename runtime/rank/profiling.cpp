#include "runtime/rank/profiling.hpp"

#include <sys/prctl.h>

#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "runtime/bootstrap/claim.hpp"
#include "runtime/ipc/own_program.hpp"
#include "runtime/ipc/record_file.hpp"
#include "runtime/profile/config.hpp"
#include "runtime/profile/probes.hpp"
#include "runtime/profile/trace_buffer.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {
namespace {

AddressTable addresses_of_profilers(const Job& job, const std::vector<std::string>& addresses) {
    AddressTable address_table{job.secret};
    address_table.secret[0] ^= 1; // their numbers are those of ranks, so neither may connect to the other
    for (int rank = 0; rank < job.size(); ++rank) {
        if (job.locations[rank].local != 0) continue;
        auto address = wire::decode<profile::ProfilerAddress>(addresses[rank]);
        address_table.hosts.push_back(std::move(address.host));
        address_table.nodes.push_back({job.locations[rank].host, std::move(address.endpoint)});
    }
    return address_table;
}

} // namespace

bool Profiling::agree(Group& world) {
    // A program that a rank starts is a job of its own, and must not replace that rank's report.
    bool wanted = !settings().profile.empty() && !place_in_job_is_taken();
    world.broadcast(std::as_writable_bytes(std::span(&wanted, 1)), 0);
    return wanted;
}

Profiling::Profiling(Services& services, Exchange& exchange, Group& world) {
    const Job& job = services.job;
    const std::size_t size = profile::TraceBuffer::size_for(job.local_size, job.size());
    const Fd file = services.server.share(kProfileId, size, job.local_size);
    static const Mapping* const memory = new Mapping(Mapping::of_file(file.get(), size));
    auto& trace_buffer = *reinterpret_cast<profile::TraceBuffer*>(memory->data());
    profile::RankTrace& own = trace_buffer.rank(job.local_rank(), job.size());
    if (job.size() == 1) own.process = getpid();
    if (own.refused_server) prctl(PR_SET_PTRACER, own.refused_server.load());
    world.barrier();

    std::vector<std::string> addresses{job.local_rank() == 0 ? start_profiler(services, file) : ""};
    if (job.hosts > 1) addresses = exchange.all_gather(addresses[0]);
    if (socket_ && job.hosts > 1)
        send_with_fds(socket_.get(), "!",
                      std::array{file_of_record(addresses_of_profilers(job, addresses)).get()});
    world.barrier();
    if (socket_) trace_buffer.origin = Clock::now();
    profile::start_recording(own);
}

std::string Profiling::start_profiler(Services& services, const Fd& trace_buffer) {
    const Job& job = services.job;
    Fd profiler_end;
    std::tie(socket_, profiler_end) = make_socket_pair(SOCK_SEQPACKET);
    const profile::ProfilerConfig config{settings().profile, job.host(), job.hosts, job.locations,
                                         services.waiter.crowded()};
    send_with_fds(socket_.get(), "!", std::array{file_of_record(config).get(), trace_buffer.get()});
    start_own_program({"yasmin-profiler"}, Fd(std::move(profiler_end)));
    char byte = 0;
    std::vector<Fd> files;
    receive_with_fds(socket_.get(), &byte, 1, files);
    if (files.empty()) fail("the profiler has not started");
    return wire::encode(record_in_file<profile::ProfilerAddress>(files[0]));
}

void Profiling::finish() {
    profile::stop_recording();
    if (!socket_) return;
    char byte = 0;
    send_with_fds(socket_.get(), "!", {});
    TEMP_FAILURE_RETRY(recv(socket_.get(), &byte, 1, 0));
    socket_.reset();
}

void Profiling::forget() {
    profile::forget_recording();
    socket_.reset();
}

} // namespace yasmin::runtime
