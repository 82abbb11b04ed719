#include "runtime/rank/failures.hpp"

#include "runtime/bootstrap/launcher_abort.hpp"
#include "runtime/ipc/abort_reasons.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::runtime {
namespace {

// Time enough for a rank that waits in a call to report that, with the call's name.
constexpr Duration kWaitForNamedReport = 1s;

ApiError explain(const Disagreement& disagreement, const CallText& own) {
    const NoCancellation no_cancellation;
    if (disagreement.outcome.call() == Signature::Call::mismatch)
        return {SCI_ERR_MISMATCH, explain_mismatch(disagreement.group, own)};
    const std::uint64_t finished_rank = disagreement.outcome.details();
    if (!Runtime::is_finalizing())
        abort_job(explain_abandoned_call(finished_rank, with_arguments(own.name, own.arguments)));
    std::this_thread::sleep_for(kWaitForNamedReport);
    abort_job(explain_abandoned_call(finished_rank));
}

} // namespace

void abort_job(std::string_view message) {
    const NoCancellation no_cancellation;
    flush_output();
    const auto reason = abort_for_mistake(message);
    if (Runtime* runtime = Runtime::if_running()) runtime->services.server.end_job(reason);
    if (Runtime* parent = Runtime::if_forked()) parent->services.server.end_job_from_child(reason);
    abort_through_launcher(message);
}

ApiError explain_exception(const char* call, Arguments arguments) {
    try {
        throw;
    } catch (const ApiError& error) {
        if (error.is_misuse()) return {error.code, fmt::format("{}: {}", call, error.what())};
        return {error.code, fmt::format("{}: {}", with_arguments(call, std::move(arguments)), error.what())};
    } catch (const BadArguments& bad) {
        return explain(bad, {call, {}, bad.complaint});
    } catch (const Disagreement& disagreement) {
        return explain(disagreement, {call, std::move(arguments)});
    } catch (const std::exception& error) {
        abort_job(fmt::format("{}: {}", call, error.what()));
    }
}

void abort_for_exception(const char* call, Arguments arguments) {
    abort_job(explain_exception(call, std::move(arguments)).text);
}

void abort_for_exception(const char* call) { abort_for_exception(call, {}); }

} // namespace yasmin::runtime
