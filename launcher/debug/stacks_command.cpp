#include "launcher/debug/stacks_command.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/framing.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/job_socket.hpp"
#include "launcher/debug/messages.hpp"
#include "plugins/batch.hpp"

namespace yasmin::debug {
namespace {

constexpr std::chrono::seconds kTimeout{60};

/// For the copy of this command that runs beside a batch script, and must look no further.
constexpr std::string_view kInBatchJob = "--in-batch-job";

constexpr std::string_view kHelp = R"(Usage: yasmin stacks [JOB]

Shows a stack trace of every rank of a running job, and lets the job run on. On the host where yrun runs,
JOB is the job's id or yrun's process id, and is needed only if you have several jobs. On a login node,
it is a batch job's id, as yasmin submit prints it.
)";

struct LocalJob {
    std::string id;
    pid_t pid;
    Fd socket;

    std::string description() const {
        std::string words = read_file(fmt::format("/proc/{}/cmdline", pid));
        std::replace(words.begin(), words.end(), '\0', ' ');
        return fmt::format("{}  process {}  {}", id, pid, in_quotes(trimmed(words)));
    }

    bool is_in_batch_job(std::string_view wanted) const {
        const std::string variables = '\0' + read_file(fmt::format("/proc/{}/environ", pid));
        return std::ranges::any_of(kBatchSystems, [&](const BatchSystem* system) {
            return contains(variables, fmt::format("{0}{1}={2}{0}", '\0', system->id_variable, wanted));
        });
    }

    void print_stacks() const {
        set_timeout(socket.get(), SO_RCVTIMEO, kTimeout);
        send_frame(socket.get(), encode(AskStacks{}));
        const std::optional<std::string> answer = read_frame(socket.get());
        if (!answer) fail("the job gave no answer: it has ended, or is suspended");
        fmt::print("{}", std::get<Text>(decode(*answer)).bytes);
    }
};

std::vector<LocalJob> local_jobs(const std::function<bool(const LocalJob&)>& is_wanted) {
    std::vector<LocalJob> jobs;
    for (const std::string& id : list_jobs()) {
        Fd socket = connect_to_job(id);
        if (!socket) continue;
        LocalJob job{id, peer_of(socket.get()).pid, std::move(socket)};
        if (is_wanted(job)) jobs.push_back(std::move(job));
    }
    return jobs;
}

/// Of every yrun that the batch job has on this host. Returns whether it has any.
bool print_batch_job(std::string_view id) {
    const auto jobs = local_jobs([&](const LocalJob& job) { return job.is_in_batch_job(id); });
    for (const LocalJob& job : jobs) {
        if (jobs.size() > 1) fmt::print("job {}\n", job.description());
        job.print_stacks();
    }
    return !jobs.empty();
}

/// Returns the status of the copy that does it, or nothing with the managers' `objections`.
std::optional<int> print_from_afar(const std::string& id, std::string& objections) {
    for (const BatchSystem* system : kBatchSystems) {
        if (!is_installed(*system)) continue;
        try {
            Command command =
                system->beside_script(id, {own_executable(), "stacks", std::string(kInBatchJob)});
            command.out = STDOUT_FILENO;
            command.err = STDERR_FILENO;
            return Process(command).wait() == 0 ? 0 : kOwnFailure;
        } catch (const Error& error) {
            objections += fmt::format("; {}", error.what());
        }
    }
    return std::nullopt;
}

int print_job(const std::string& wanted) {
    const auto jobs = local_jobs([&](const LocalJob& job) {
        return wanted.empty() || wanted == job.id || wanted == std::to_string(job.pid);
    });
    if (jobs.size() > 1) {
        std::string choices;
        for (const LocalJob& job : jobs) choices += "\n  " + job.description();
        fail("you have several jobs; name one of them:{}", choices);
    }
    if (!jobs.empty()) {
        jobs[0].print_stacks();
        return 0;
    }
    std::string objections;
    if (is_job_id(wanted)) {
        if (print_batch_job(wanted)) return 0;
        if (const auto status = print_from_afar(wanted, objections)) return *status;
    }
    fail("you have no job {}whose yrun runs on this host{}", wanted.empty() ? "" : in_quotes(wanted) + " ",
         objections);
}

} // namespace

int stacks_command(int argc, const char* const* argv) {
    const std::string word = argc > 1 ? argv[1] : "";
    if (word == "--help" || word == "-h") {
        fmt::print("{}", kHelp);
        return 0;
    }
    if (word == kInBatchJob && argc == 3) {
        if (print_batch_job(argv[2])) return 0;
        fail("batch job {} runs no yrun on {}, its first host", argv[2], own_host_name());
    }
    if (argc > 2) fail("stacks takes one job at most");
    return print_job(word);
}

} // namespace yasmin::debug
