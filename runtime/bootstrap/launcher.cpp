// Finds out which launcher has started this process, and opens the exchange that it offers.
#include <fcntl.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "pmi/client.hpp"
#include "pmi/rank_socket.h"
#include "runtime/bootstrap/claim.hpp"
#include "runtime/bootstrap/mpi_exchange.hpp"
#include "runtime/bootstrap/pmi_exchange.hpp"
#include "runtime/bootstrap/pmix_exchange.hpp"
#include "runtime/bootstrap/rank_address.hpp"

namespace yasmin::runtime {
namespace {

class Alone final : public Exchange {
public:
    int rank() const override { return 0; }
    int size() const override { return 1; }
    std::vector<std::string> all_gather(const std::string& mine) override { return {mine}; }
};

/// Whoever removes only the launcher's own variables wants a program to run alone.
std::optional<RankAddress> address_behind_cleared_environment() {
    return std::getenv("YASMIN_JOB") ? std::nullopt : address_in_inherited_socket();
}

/// Null if another process has the rank's place.
std::unique_ptr<Exchange> open_through_port(RankAddress address) {
    const bool has_socket = address_in_own_socket().has_value();
    if (has_socket)
        fcntl(RANK_SOCKET_FD, F_SETFD, FD_CLOEXEC); // the place is not for this program's children
    Fd connection = pmi::connect_to_port(address.port);
    if (!connection && has_socket) return open_pmi_exchange(RANK_SOCKET_FD);
    if (!connection) {
        fail(
            "a wrapper has closed the rank's PMI socket, and yrun's port {} cannot be reached; let the "
            "program "
            "share the host's network",
            address.port);
    }
    return pmi::ask_for_place(connection.get(), address.id) ? open_pmi_exchange(std::move(connection))
                                                            : nullptr;
}

/// A shell under srun is such a step, and may run any number of programs at once.
bool is_slurm_step_of_one() {
    return variable("PMIX_NAMESPACE").starts_with("slurm.") && variable("SLURM_STEP_NUM_TASKS") == "1";
}

void refuse_launcher_without_pmi() {
    if (std::getenv("PMI_PORT"))
        fail("the launcher offers PMI only on a port; leave out -pmi-port, or use yrun");
    static constexpr struct {
        const char *size_variable, *launcher, *cure;
    } kLaunchers[] = {
        {"YASMIN_SIZE", "yrun", "let the wrapper pass on the PMI_* variables"},
        {"SLURM_STEP_NUM_TASKS", "srun", "use srun --mpi=pmi2, srun --mpi=pmix, srun --yasmin or yrun"},
        {"OMPI_COMM_WORLD_SIZE", "the launcher", "use yrun, or call sci_init_mpi in an MPI program"},
        {"PMI_SIZE", "the launcher", "use yrun"},
    };
    for (const auto& known : kLaunchers) {
        const char* size = std::getenv(known.size_variable);
        if (size && std::atoi(size) > 1) {
            fail("{} started {} ranks but gave them neither PMI-2 nor PMIx to find each other with; {}",
                 known.launcher, size, known.cure);
        }
    }
}

} // namespace

bool may_have_launcher() {
    return std::getenv("PMI_FD") || std::getenv("PMI_PORT") || std::getenv("PMIX_NAMESPACE") ||
           address_behind_cleared_environment();
}

std::unique_ptr<Exchange> open_launcher_exchange() {
    if (std::unique_ptr<Exchange> through_mpi = open_mpi_exchange()) return through_mpi;
    if (place_in_job_is_taken()) return std::make_unique<Alone>();
    const std::optional<int> socket = to_count(variable("PMI_FD"));
    if (socket && is_socket(*socket)) return open_pmi_exchange(*socket);
    if (const std::optional<RankAddress> address = address_in_environment()) {
        if (std::unique_ptr<Exchange> exchange = open_through_port(*address)) return exchange;
        fail(
            "another program, or an MPI library, has this rank's place in the job; start a program that is "
            "to run "
            "alone through yrun -n 1, and call sci_init_mpi in an MPI program");
    }
    if (std::getenv("PMIX_NAMESPACE") && !is_slurm_step_of_one()) return open_pmix_exchange();
    if (socket) {
        fail(
            "descriptor {}, the launcher's PMI socket, is not open; let the wrapper keep it open, or use "
            "yrun",
            *socket);
    }
    refuse_launcher_without_pmi();
    if (const std::optional<RankAddress> address = address_behind_cleared_environment()) {
        if (std::unique_ptr<Exchange> exchange = open_through_port(*address)) return exchange;
    }
    return std::make_unique<Alone>();
}

} // namespace yasmin::runtime
