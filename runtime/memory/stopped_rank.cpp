#include "runtime/memory/stopped_rank.hpp"

#include <cstdlib>

#include "base/fd.hpp"
#include "runtime/memory/shared_segv.hpp"
#include "runtime/support/threads.hpp"

namespace yasmin::runtime {
namespace {

enum class State { running, stopped, gone };

State state_of(int process, int thread) try {
    const std::string status = read_file(fmt::format("/proc/{}/task/{}/status", process, thread));
    const auto field = [&](std::string_view name) { return &status.at(status.find(name)) + name.size(); };
    const char letter = *field("\nState:\t");
    if (letter == 'Z' || letter == 'X') return State::gone;
    // Only the C library blocks that signal, as while it starts a thread, which would miss the summons.
    const bool may_start_thread = std::strtoull(field("\nSigBlk:\t"), nullptr, 16) >> (kSetIdSignal - 1) & 1;
    return (letter == 'T' || letter == 't') && !may_start_thread ? State::stopped : State::running;
} catch (const std::exception&) {
    return State::running;
}

} // namespace

std::vector<int> StoppedRank::stopped_threads(int process) {
    std::vector<int> stopped;
    bool all = true;
    for_each_thread(process, [&](int thread) {
        const State state = all ? state_of(process, thread) : State::running;
        if (state == State::stopped) stopped.push_back(thread);
        all = state != State::running;
    });
    return all ? stopped : std::vector<int>();
}

bool StoppedRank::summon() const {
    for (const int thread : threads_) {
        if (!send_summons(process_, thread)) return false;
    }
    // A thread that is stopped after that takes the signal as it goes on, if it has not done so already.
    if (stopped_threads(process_) != threads_) return false;
    // One of them may have run in between, and started another.
    return stopped_threads(process_) == threads_;
}

} // namespace yasmin::runtime
