#include "runtime/bootstrap/job.hpp"

#include <sys/random.h>

#include <unordered_map>

#include "base/host_identity.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "runtime/bootstrap/claim.hpp"
#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

struct RankInfo {
    std::string build; // what must be equal in all ranks
    std::string host;
    std::uint64_t rendezvous = 0;
    std::string secret; // from rank 0 only

    void fields(auto& visit) { visit(build, host, rendezvous, secret); }
};

void fill_randomly(void* to, std::size_t size) { checked(getrandom(to, size, 0), "getrandom"); }

std::string socket_name(std::uint64_t rendezvous) { return fmt::format("yasmin-server-{:016x}", rendezvous); }

} // namespace

Job survey_job(Exchange& exchange, Rendezvous& rendezvous) {
    Job job{.rank = exchange.rank(), .locations = std::vector<Job::Location>(exchange.size())};
    claim_place_in_job();
    if (job.size() == 1) return job;

    // Every rank listens before it knows whether it is its host's first, so that nobody connects too early.
    RankInfo mine{fmt::format("{} with {} KiB pages", YASMIN_VERSION, page_size() >> 10), host_identity()};
    fill_randomly(&mine.rendezvous, sizeof mine.rendezvous);
    rendezvous.listener = listen_local(socket_name(mine.rendezvous), SOCK_SEQPACKET);
    if (job.rank == 0) mine.secret.resize(job.secret.size());
    fill_randomly(mine.secret.data(), mine.secret.size());

    std::unordered_map<std::string, Job::Location> next_location;
    const std::vector<std::string> all = exchange.all_gather(wire::encode(mine));
    for (int rank = 0; rank < job.size(); ++rank) {
        const auto other = wire::decode<RankInfo>(all[rank]);
        if (other.build != mine.build)
            fail("this is Yasmin {}, but rank {} has {}", mine.build, rank, other.build);
        const auto [location, is_new] = next_location.try_emplace(
            other.host, Job::Location{static_cast<std::uint32_t>(next_location.size())});
        job.locations[rank] = location->second;
        ++location->second.local;
        if (is_new && other.host == mine.host) rendezvous.name = socket_name(other.rendezvous);
        if (rank == 0) other.secret.copy(reinterpret_cast<char*>(job.secret.data()), job.secret.size());
    }
    job.hosts = next_location.size();
    job.local_size = next_location[mine.host].local;
    if (job.local_rank() != 0) rendezvous.listener.reset();
    return job;
}

} // namespace yasmin::runtime
