#include "launcher/agent/step_tasks.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <set>
#include <thread>

#include "base/framing.hpp"
#include "base/process.hpp"
#include "base/sockets.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "base/wire.hpp"
#include "launcher/connect/callback.hpp"
#include "launcher/placement/affinity.hpp"

namespace yasmin::agent {
namespace {

using namespace std::chrono_literals;

/// Tasks start together, but each runs the site's prolog first. yrun hears at once of one that dies.
constexpr std::chrono::minutes kLongestWait{10};

struct Report {
    int local_id = 0;
    StepTask task;

    void fields(auto& visit) { visit(local_id, task); }
};

StepTask own_task() { return {allowed_cpus(), own_memory_policy(), current_environment()}; }

Fd connect_to_first(const std::string& name) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
    for (auto pause = 100us;; pause = std::min<std::chrono::microseconds>(pause + pause / 2, 50ms)) {
        if (Fd socket = connect_to_own(name)) return socket;
        if (std::chrono::steady_clock::now() > deadline) fail("the first task on this host did not start");
        std::this_thread::sleep_for(pause);
    }
}

/// A task that ended would have the site's epilog run while its rank still works.
[[noreturn]] void report_and_wait(const std::string& name, int local_id) {
    sigset_t all; // what the manager sends to every task reaches the ranks through their agent
    sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    ::prctl(PR_SET_NAME, "yasmin-task");

    const Fd first = connect_to_first(name);
    send_frame(first.get(), wire::encode(Report{local_id, own_task()}));
    char byte = 0;
    std::vector<Fd> pipe;
    receive_with_fds(first.get(), &byte, 1, pipe);
    if (!pipe.empty()) read_exactly(pipe[0].get(), &byte, 1);
    ::_exit(0);
}

/// The others wait on one pipe, so that the agent needs no descriptor for each.
std::vector<StepTask> collect(const std::string& name, std::size_t count) {
    const Fd listener = listen_local(name);
    set_timeout(listener.get(), SO_RCVTIMEO, kLongestWait);
    Pipe alive = make_pipe();
    std::vector<StepTask> tasks(count);
    tasks[0] = own_task();
    for (std::size_t missing = count - 1; missing > 0;) {
        errno = 0;
        const Fd other = accept_owner(listener);
        if (!other && errno && errno != EINTR) fail("{} of this host's tasks did not start", missing);
        const std::optional<std::string> frame = other ? read_frame(other.get()) : std::nullopt;
        if (!frame) continue;
        Report report = wire::decode<Report>(*frame);
        tasks.at(report.local_id) = std::move(report.task);
        send_with_fds(other.get(), "+", std::array{alive.read.get()});
        --missing;
    }
    alive.write.release(); // closes with the last process of the agent
    return tasks;
}

/// Leaves each task only the variables in which tasks differ, and this process only those that all have.
void keep_differences(std::vector<StepTask>& tasks) {
    std::map<std::string, std::size_t, std::less<>> with_value, with_name;
    for (const StepTask& task : tasks) {
        for (const std::string& assignment : task.variables) {
            ++with_value[assignment];
            ++with_name[assignment.substr(0, assignment.find('='))];
        }
    }
    for (StepTask& task : tasks)
        std::erase_if(task.variables,
                      [&](const std::string& own) { return with_value[own] >= tasks.size(); });
    for (const auto& [name, count] : with_name) {
        if (count < tasks.size()) ::unsetenv(name.c_str());
    }
}

/// Otherwise the agent would compete with the first rank alone, and pass its binding on to the others.
void take_all_cpus(const std::vector<StepTask>& tasks) {
    std::set<int> cpus;
    for (const StepTask& task : tasks) cpus.insert(task.cpus.begin(), task.cpus.end());
    if (cpus.size() > tasks[0].cpus.size() && !confine_to(std::vector(cpus.begin(), cpus.end())))
        fail_errno("cannot use the CPUs of this host's other tasks");
    if (tasks[0].memory.mode && !set_memory_policy({})) fail_errno("cannot reset the memory policy");
}

} // namespace

std::vector<StepTask> gather_step_tasks() {
    const std::string_view step = variable(connect::kTasksVariable);
    const Manager* manager = step.empty() ? nullptr : current_manager();
    if (!manager || !manager->step_starter) return {};
    const StepStarter& starter = *manager->step_starter;
    const std::string name = fmt::format("yasmin-tasks-{}-{}", step, variable(starter.own_name));
    const int count = static_cast<int>(split(variable(starter.local_tasks), ",").size());
    const int local_id = parse_count(variable(starter.local_id), 0, count - 1, starter.local_id);
    if (local_id > 0) report_and_wait(name, local_id);

    std::vector<StepTask> tasks = collect(name, count);
    keep_differences(tasks);
    take_all_cpus(tasks);
    return tasks;
}

} // namespace yasmin::agent
