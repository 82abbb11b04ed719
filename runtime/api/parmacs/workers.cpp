// The start and the end of a PARMACS program, and CREATE.
#include <sys/auxv.h>
#include <sys/personality.h>
#include <unistd.h>

#include <climits>

#include "runtime/api/parmacs/worker_pool.hpp"
#include "runtime/api/sci/boundary.hpp"
#include "runtime/include/yasmin_parmacs.h"

using namespace yasmin::runtime;
using yasmin::parmacs::WorkerPool;

namespace {

/// Pointers among the master's globals must mean the same in every rank, so a rank starts itself again
/// without address randomisation. Where that is forbidden, a program that is not position-independent still
/// works.
void restart_at_fixed_addresses(char** argv) {
    constexpr const char* kMark = "_YASMIN_RESTARTED";
    constexpr unsigned long kQuery = 0xffffffff;
    const int persona = personality(kQuery);
    if (std::getenv(kMark)) { // the program's children get what they would have had
        unsetenv(kMark);
        personality(persona & ~ADDR_NO_RANDOMIZE);
        return;
    }
    const bool launched = may_have_launcher(), run_through_loader = getauxval(AT_BASE) == 0;
    char path[PATH_MAX];
    if (!launched || run_through_loader || persona < 0 || (persona & ADDR_NO_RANDOMIZE) ||
        !realpath("/proc/self/exe", path) || personality(persona | ADDR_NO_RANDOMIZE) < 0) {
        return;
    }
    setenv(kMark, "1", 1);
    execv(path, argv);
    unsetenv(kMark);
    personality(persona);
}

/// Programs keep pointers to their arguments in globals. The copies have pages to themselves, which therefore
/// stay where the kernel can read them.
void share_arguments(char** argv) {
    std::size_t size = 0;
    for (char** word = argv; *word; ++word) size += std::strlen(*word) + 1;
    auto* copy = static_cast<char*>(sci_parmacs_memalign(page_size(), round_up(size + 1, page_size())));
    for (char** word = argv; copy && *word; ++word) copy = stpcpy(copy, std::exchange(*word, copy)) + 1;
}

void end_at_exit(int status, void*) {
    if (WorkerPool* pool = WorkerPool::if_running(); pool && (status & 0xff) == 0)
        check_or_die("exit", [&](Runtime&) { pool->end(); });
}

template <class Body>
void with_pool(const char* macro, const Body& body) {
    if (!WorkerPool::if_running()) WorkerPool::abort_without_pool(macro);
    check_or_die(macro, [&](Runtime&) { body(*WorkerPool::if_running()); });
}

} // namespace

void sci_parmacs_start(char** argv, void* first_variable) {
    if (WorkerPool::if_running()) return;
    restart_at_fixed_addresses(argv);
    sci_init(nullptr, nullptr);
    check_or_die("MAIN_ENV", [&](Runtime& runtime) {
        // Programs count on malloc's habit of granting more than there is, for arrays of which they use a
        // corner.
        runtime.services.server.control_block().budget.overcommit();
        auto* pool = new WorkerPool(runtime, reinterpret_cast<std::uintptr_t>(first_variable));
        on_exit(end_at_exit, nullptr);
        if (runtime.services.job.rank == 0) return share_arguments(argv);
        pool->serve();
        // The program's destructors and exit handlers are the master's to run.
        std::fflush(nullptr);
        Runtime::finish();
        _exit(0);
    });
}

void sci_parmacs_create(void (*work)(), long count) {
    with_pool("CREATE", [&](WorkerPool& pool) { pool.create_team(work, count); });
}

void sci_parmacs_create_one(void (*work)()) {
    with_pool("CREATE", [&](WorkerPool& pool) { pool.create_one(work); });
}

void sci_parmacs_wait_for_end() {
    with_pool("WAIT_FOR_END", [](WorkerPool& pool) { pool.wait_for_end(); });
}

long sci_parmacs_self() { return WorkerPool::self(); }

unsigned long sci_parmacs_clock() { return std::chrono::system_clock::now().time_since_epoch() / 1us; }
