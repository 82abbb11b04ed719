#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

int start(FunctionRef<std::unique_ptr<Exchange>()> open_exchange) {
    try {
        Runtime::start(open_exchange);
        return SCI_OK;
    } catch (const ApiError& error) {
        return error.code;
    }
}

} // namespace

int sci_init(int*, char***) {
    return start([] { return open_launcher_exchange(); });
}

int sci_init_with(int rank, int size, sci_all_gather_fn all_gather, void* context) {
    if (rank < 0 || rank >= size || !all_gather) return SCI_ERR_ARGUMENT;
    return start([&] { return open_program_exchange(rank, size, all_gather, context); });
}

int sci_finalize() {
    return guarded([](Runtime&) { Runtime::finish(); });
}

void sci_abort(int status) {
    if (Runtime* runtime = Runtime::if_running()) runtime->abort(status);
    flush_output();
    _exit(status);
}

const char* sci_strerror(int code) {
    switch (code) {
        case SCI_OK: return "success";
        case SCI_ERR_ARGUMENT: return "an argument is not valid";
        case SCI_ERR_STATE:
            return "called before sci_init, after sci_finalize, in a forked child, or on a lock that is not "
                   "held";
        case SCI_ERR_NO_MEMORY: return "not enough memory or address space";
        case SCI_ERR_MISMATCH: return "the members of the group made different collective calls";
        case SCI_ERR_BUSY: return "the lock is in use";
        case SCI_ERR_TIMEOUT: return "the time ran out";
        case SCI_ERR_SYSTEM: return "a system call failed";
        default: return "not an error code of Yasmin's";
    }
}
