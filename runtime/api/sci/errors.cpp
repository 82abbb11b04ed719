// Which errors are returned, and their messages.
#include <pthread.h>

#include "runtime/api/sci/boundary.hpp"
#include "runtime/ipc/no_memory.hpp"
#include "runtime/settings/settings.hpp"

using namespace yasmin::runtime;

namespace {

constexpr int kNotChosen = -1;
std::atomic<int> chosen_mode = kNotChosen;

sci_errors_t mode_or_setting(int mode) try {
    if (mode != kNotChosen) return static_cast<sci_errors_t>(mode);
    // Until sci_init the program may still change its environment.
    const Settings now = Runtime::if_running() ? settings() : read_settings();
    return now.errors == "return" ? SCI_ERRORS_RETURN : SCI_ERRORS_ABORT;
} catch (const yasmin::Error& error) {
    abort_job(error.what());
}

bool returns_misuse() { return sci_returning_errors || mode_or_setting(chosen_mode) == SCI_ERRORS_RETURN; }

/// Not a thread_local string, which would be gone while the program's static objects are destroyed.
pthread_key_t last_error() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        if (pthread_key_create(&made, std::free) != 0)
            die("the program has used up the thread-specific keys");
        return made;
    }();
    return key;
}

} // namespace

namespace yasmin::runtime {

int keep(const ApiError& error) {
    std::free(pthread_getspecific(last_error()));
    pthread_setspecific(last_error(), strdup(error.what()));
    return error.code;
}

int report(const ApiError& error) {
    if (error.is_misuse() && !returns_misuse()) abort_job(error.what());
    // An exception has the text, but a C program may print no more than the code's.
    if (error.code == SCI_ERR_NO_MEMORY && !sci_returning_errors && Runtime::if_running())
        report_no_memory(Runtime::get().services, [&] { return std::string(error.what()); });
    return keep(error);
}

int report_exception(const char* call) { return report(explain_exception(call)); }
int report_exception(const char* call, Arguments arguments) {
    return report(explain_exception(call, std::move(arguments)));
}

void refuse_together(Group& group, const std::string& complaint) {
    try {
        if (returns_misuse()) group.barrier(Signature::exactly(Signature::Call::invalid));
    } catch (const Disagreement& disagreement) {
        throw BadArguments(disagreement, complaint);
    }
    throw ApiError(SCI_ERR_ARGUMENT, complaint);
}

} // namespace yasmin::runtime

const char* sci_strerror(int code) { return ApiError::text_of(code); }

const char* sci_last_error() {
    const void* text = pthread_getspecific(last_error());
    return text ? static_cast<const char*>(text) : "";
}

sci_errors_t sci_set_errors(sci_errors_t mode) {
    if (mode != SCI_ERRORS_ABORT && mode != SCI_ERRORS_RETURN)
        abort_job("sci_set_errors: the mode must be SCI_ERRORS_ABORT or SCI_ERRORS_RETURN");
    return mode_or_setting(chosen_mode.exchange(mode));
}

void sci_abort_with(const char* message) { abort_job(message ? message : "sci_abort_with"); }
