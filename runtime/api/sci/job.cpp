#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

int start(const char* call, FunctionRef<std::unique_ptr<Exchange>()> open_exchange) {
    try {
        Runtime::start(open_exchange);
        return SCI_OK;
    } catch (const ApiError&) {
        return report_exception(call);
    }
}

} // namespace

int sci_init(int*, char***) {
    return start(__func__, [] { return open_launcher_exchange(); });
}

int sci_init_with(int rank, int size, sci_all_gather_fn all_gather, void* context) {
    if (!all_gather) return report({SCI_ERR_ARGUMENT, "sci_init_with: all_gather is NULL"});
    if (rank < 0 || rank >= size) {
        return report(
            {SCI_ERR_ARGUMENT,
             fmt::format("sci_init_with: there is no rank {} of {}; count them from 0", rank, size)});
    }
    return start(__func__, [&] { return open_program_exchange(rank, size, all_gather, context); });
}

int sci_finalize() {
    // A child has its parent's exit handlers, so this is no mistake of the program's.
    if (Runtime::if_forked()) return keep({SCI_ERR_STATE, "sci_finalize: called in a forked child"});
    return guarded(__func__, [](Runtime&) { Runtime::finish(); });
}

int sci_finalize_at_exit() {
    return guarded(__func__, [](Runtime& runtime) { runtime.finish_later(); });
}

void sci_abort(int status) {
    if (Runtime* runtime = Runtime::if_running()) runtime->abort(status);
    flush_output();
    _exit(status);
}
