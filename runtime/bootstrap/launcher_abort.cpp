#include "runtime/bootstrap/launcher_abort.hpp"

#include <unistd.h>

#include <bit>
#include <mutex>
#include <thread>

#include "runtime/bootstrap/exchange.hpp"
#include "runtime/bootstrap/rank_address.hpp"
#include "runtime/support/api_error.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {
namespace {

// Time enough for a launcher to end the job once it has heard of a failure.
constexpr Duration kLauncherDelay = 1s;

} // namespace

void abort_through_launcher(std::string_view message) {
    static std::mutex first_thread;
    first_thread.lock();
    std::unique_ptr<Exchange> exchange;
    try {
        exchange = open_launcher_exchange();
    } catch (const Error&) {
        die(message);
    }
    if (exchange->size() > 1 && address_in_environment() && exchange->abort(message)) { // yrun prints it
        std::this_thread::sleep_for(kLauncherDelay);
        _exit(1);
    }
    // Lower ranks go first, so that the launcher may end the others before they repeat the message.
    if (const unsigned rank = exchange->rank(); rank > 0)
        std::this_thread::sleep_for(kLauncherDelay + std::bit_width(rank) * kLauncherDelay / 4);
    print_diagnostic(message);
    // srun lets the other ranks run on unless it is told. Hydra ends them anyway, and has no such command.
    if (exchange->size() > 1 && std::getenv("PMI_JOBID") && std::getenv("SLURM_STEP_ID")) exchange->abort({});
    _exit(1);
}

} // namespace yasmin::runtime
