#include "launcher/debug/stacks_command.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/framing.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/job_socket.hpp"
#include "launcher/debug/messages.hpp"

namespace yasmin::debug {
namespace {

constexpr std::chrono::seconds kTimeout{60};

constexpr std::string_view kHelp = R"(Usage: yasmin stacks [JOB]

Shows a stack trace of every rank of a running job, and lets the job run on. Use it on the host where
yrun runs. JOB is the job's id or yrun's process id, and is needed only if you have several jobs.
)";

std::string command_line_of(pid_t pid) {
    std::string words = read_file(fmt::format("/proc/{}/cmdline", pid));
    std::replace(words.begin(), words.end(), '\0', ' ');
    return in_quotes(trimmed(words));
}

Fd choose_job(std::string_view wanted) {
    Fd chosen;
    std::vector<std::string> choices;
    for (const std::string& job : list_jobs()) {
        Fd socket = connect_to_job(job);
        if (!socket) continue;
        const pid_t pid = peer_of(socket.get()).pid;
        if (!wanted.empty() && wanted != job && wanted != std::to_string(pid)) continue;
        choices.push_back(fmt::format("\n  {}  process {}  {}", job, pid, command_line_of(pid)));
        chosen = std::move(socket);
    }
    if (choices.size() > 1) fail("you have several jobs; name one of them:{}", joined(choices, ""));
    if (chosen) return chosen;
    fail("you have no job {}whose yrun runs on this host", wanted.empty() ? "" : in_quotes(wanted) + " ");
}

} // namespace

int stacks_command(int argc, const char* const* argv) {
    const std::string_view word = argc > 1 ? argv[1] : "";
    if (word == "--help" || word == "-h") {
        fmt::print("{}", kHelp);
        return 0;
    }
    if (argc > 2) fail("stacks takes one job at most");
    const Fd job = choose_job(word);
    set_timeout(job.get(), SO_RCVTIMEO, kTimeout);
    send_frame(job.get(), encode(AskStacks{}));
    const std::optional<std::string> answer = read_frame(job.get());
    if (!answer) fail("the job gave no answer: it has ended, or is suspended");
    fmt::print("{}", std::get<Text>(decode(*answer)).bytes);
    return 0;
}

} // namespace yasmin::debug
