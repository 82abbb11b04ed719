#include "launcher/debug/inspector.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/debug_state.hpp"
#include "base/error.hpp"
#include "base/framing.hpp"
#include "base/futex_wait.hpp"
#include "base/signals.hpp"
#include "base/symbolizer.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "launcher/debug/crash_analysis.hpp"
#include "launcher/debug/messages.hpp"
#include "launcher/debug/process_view.hpp"
#include "launcher/debug/tracee.hpp"

namespace yasmin::debug {
namespace {

/// For threads to stop, and for all the work.
constexpr std::chrono::seconds kStopLimit{3}, kWorkLimit{30};

/// The server may be writing the table meanwhile, so a name need not end with a zero.
std::vector<RemoteWaitRecord> read_remote_waits(const StoppedProcess& process, std::uint64_t table) {
    RemoteWaits waits;
    if (table == 0 || !process.read(table, &waits, sizeof waits)) return {};
    const auto text_of = [](const RemoteWait::HostName& name) {
        return std::string(name.begin(), std::find(name.begin(), name.end(), '\0'));
    };
    std::vector<RemoteWaitRecord> records;
    for (const RemoteWait& wait : waits) {
        if (wait.address == 0) continue;
        const std::uint64_t offset = wait.kind == RemoteWait::Kind::lock ? 0 : wait.address % ::getpagesize();
        records.push_back({wait.address - offset, wait.kind, text_of(wait.home), text_of(wait.holder)});
    }
    return records;
}

void read_debug_state(StoppedProcess& process, const std::string& maps, Snapshot& snapshot) {
    static DebugState record;
    if (!read_record(process, maps, kRuntime, record)) return;
    const auto is_set = [](const DebugState::Word& word) { return word != 0; };
    std::copy_if(std::begin(record.held), std::end(record.held), std::back_inserter(snapshot.held), is_set);
    std::copy_if(std::begin(record.awaited), std::end(record.awaited), std::back_inserter(snapshot.awaited),
                 is_set);
    for (const DebugState::Group& group : record.groups) {
        if (group.name != 0) snapshot.group_steps[group.name] = group.steps;
    }
    snapshot.remote_waits = read_remote_waits(process, record.remote_waits);
}

/// The runtime itself never sleeps on a word of a segment.
void find_foreign_waits(StoppedProcess& process, const std::string& maps, Tracee& tracee) {
    static SegmentTable segments;
    if (!read_record(process, maps, kRuntime, segments)) return;
    for (const auto& [thread, frames] : tracee.threads) {
        const auto wait = futex_wait_of(fmt::format("/proc/{}/task/{}", tracee.snapshot.target.pid, thread));
        const auto holds = [&](const SegmentTable::Entry& segment) {
            return segment.exists() && wait->address - segment.start < segment.size;
        };
        if (wait && std::ranges::any_of(segments.entries, holds))
            tracee.snapshot.foreign_waits.push_back({wait->address, wait->is_private, thread});
    }
}

void stop(Tracee& tracee) {
    Target& target = tracee.snapshot.target;
    if (target.signal) {
        target.thread = thread_seen_from_here(target.pid, target.thread);
    } else {
        target.pid = behind_wrappers(target.pid);
    }
    char path[PATH_MAX] = {};
    if (::readlink(fmt::format("/proc/{}/exe", target.pid).c_str(), path, sizeof path - 1) > 0)
        tracee.executable = path_seen_from_here(target.pid, path);
    tracee.snapshot.program = base_name(tracee.executable);
    tracee.process = std::make_unique<StoppedProcess>(target.pid, target.thread);
}

void read_and_resume(Tracee& tracee, std::chrono::steady_clock::time_point deadline) {
    const std::unique_ptr<StoppedProcess> process = std::move(tracee.process);
    const Target& target = tracee.snapshot.target;
    const std::vector<pid_t> threads = process->await_stop(deadline);
    if (threads.empty()) fail("it is held up in the kernel, perhaps by a file system or a device");
    const std::string maps = read_file(fmt::format("/proc/{}/maps", target.pid));
    const CodeMap code(maps);
    for (const pid_t thread : threads) {
        const std::vector<std::uint64_t> all = process->unwind(thread);
        // Inside the instruction that crashed lie the hook's own frames.
        auto first = target.instruction ? std::find(all.begin(), all.end(), target.instruction) : all.begin();
        if (first == all.end()) tracee.threads[thread] = {code.find(target.instruction)};
        for (; first != all.end(); ++first) tracee.threads[thread].push_back(code.find(*first));
        for (CodeAddress& frame : tracee.threads[thread])
            frame.path = path_seen_from_here(target.pid, frame.path);
    }
    if (target.signal) return explain_address(*process, maps, tracee);
    read_debug_state(*process, maps, tracee.snapshot);
    find_foreign_waits(*process, maps, tracee);
}

/// Symbolizes stack traces, and leaves out what a user would skip.
class StackFormatter {
public:
    void format(Tracee& tracee) {
        Snapshot& snapshot = tracee.snapshot;
        // std::atomic::wait goes through syscall(), and is woken only if its own process knows of a waiter.
        for (ForeignWait& wait : snapshot.foreign_waits) {
            const Frames& frames = tracee.threads[wait.thread];
            wait.is_private |= !frames.empty() && name_of(frames.front()) == "syscall";
        }
        std::set<std::string> calls;
        for (auto& [thread, frames] : tracee.threads) {
            const bool is_main = thread == snapshot.target.pid, crashed = snapshot.target.signal != 0;
            if (!is_main && !crashed && std::all_of(frames.begin(), frames.end(), is_library)) continue;
            drop_start(frames);
            const std::string call = crashed ? "" : cut_at_public_call(frames, tracee.executable);
            if (call.empty()) drop_callees(frames, crashed ? is_system : is_library);
            if (crashed && !frames.empty() && is_system(frames.front()))
                explain_call(tracee, name_of(frames.front()));

            Stack& stack = snapshot.threads.emplace_back();
            if (!is_main && !crashed) stack.emplace_back("(another thread)");
            in_own_headers_ = false;
            for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) describe(*frame, stack);
            if (!call.empty()) stack.push_back(*calls.insert(call).first);
        }
        if (calls.size() == 1) snapshot.call = *calls.begin();
    }

private:
    const std::string& name_of(const CodeAddress& frame) {
        const auto [entry, is_new] = names_.try_emplace(frame);
        if (is_new) entry->second = symbolizer_.function_at(frame);
        return entry->second;
    }

    void drop_start(Frames& frames) {
        if (frames.size() > 2 && is_system(frames.rbegin()[1]) && name_of(frames.back()).empty())
            frames.pop_back();
        for (; frames.size() > 1; frames.pop_back()) {
            const std::string& name = name_of(frames.back());
            const bool starts_threads =
                name.empty() || starts_with_any(name, {"clone", "__clone", "start_thread", "execute_native"});
            if (name != "_start" && !name.starts_with("__libc_start") &&
                !(is_system(frames.back()) && starts_threads))
                return;
        }
    }

    /// Ranks that wait in one call are alike, wherever they happen to spin inside it.
    std::string cut_at_public_call(Frames& frames, const std::string& executable) {
        const auto own = std::find_if(frames.begin(), frames.end(),
                                      [&](const CodeAddress& frame) { return frame.path == executable; });
        for (auto frame = own; frame != frames.begin(); --frame) {
            const std::string& name = name_of(frame[-1]);
            const bool is_profiling_name = starts_with_any(name, {"pshmem_", "PMPI_", "pmpi_"});
            if (!is_profiling_name && !starts_with_any(name, {"sci_", "shmem_", "MPI_", "mpi_"})) continue;
            frames.erase(frames.begin(), frame);
            return name.substr(is_profiling_name);
        }
        return "";
    }

    /// Keeps the call into a library, and nothing of what that called in turn.
    static void drop_callees(Frames& frames, bool (*is_inside)(const CodeAddress&)) {
        const auto caller = std::find_if_not(frames.begin(), frames.end(), is_inside);
        if (caller != frames.begin()) frames.erase(frames.begin(), caller - 1);
    }

    void describe(const CodeAddress& frame, Stack& stack) {
        // The system's debug information is large and packed, and would hold up the end of a job.
        const std::vector<SourcePlace> places =
            is_system(frame) ? std::vector<SourcePlace>{{name_of(frame)}} : symbolizer_.locate(frame);
        const std::string_view file = frame.path.empty() ? "no known file" : base_name(frame.path);
        for (auto place = places.rbegin(); place != places.rend(); ++place) {
            // Of the frames in the headers of yasmin.hpp, only the one that the program called is shown.
            const bool is_own = contains(place->file, "include/yasmin/");
            if (std::exchange(in_own_headers_, is_own) && is_own) continue;
            const std::string name =
                place->function.empty() ? fmt::format("{:#x}", frame.offset) : place->function;
            stack.push_back(place->line > 0 ? fmt::format("{} at {}:{}", name, place->file, place->line)
                                            : fmt::format("{} in {}", name, file));
        }
    }

    Symbolizer symbolizer_;
    std::map<CodeAddress, std::string> names_;
    bool in_own_headers_ = false; ///< The last frame described was.
};

} // namespace

void run_inspector() {
    block_sent_signals(); // the job ends while a backtrace is still being symbolized
    ::alarm(kWorkLimit.count());
    ::unsetenv("DEBUGINFOD_URLS");
    const Message request = decode(read_frame(STDIN_FILENO).value_or(""));
    if (const auto* search = std::get_if<FindOwners>(&request)) {
        send_frame(STDIN_FILENO, encode(find_owners(*search)));
        return;
    }

    std::vector<Tracee> tracees;
    for (const Target& target : std::get<Inspect>(request).targets) tracees.push_back({{target}});
    const auto for_each_tracee = [&](const auto& step) {
        for (Tracee& tracee : tracees) {
            try {
                if (tracee.snapshot.threads.empty()) step(tracee);
            } catch (const Error& error) {
                tracee.snapshot.threads = {{fmt::format("(no stack: {})", error.what())}};
            }
        }
    };
    // All stop before any is read: the picture is of one moment, and no rank takes the processor.
    for_each_tracee(stop);
    const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
    for_each_tracee([&](Tracee& tracee) { read_and_resume(tracee, deadline); });
    Resumed resumed;
    for (const Tracee& tracee : tracees) {
        if (needs_search(tracee.snapshot)) resumed.unexplained.push_back(tracee.snapshot.target);
    }
    send_frame(STDIN_FILENO, encode(resumed));

    std::optional<StackFormatter> formatter;
    // libdw needs more stack than a small `ulimit -s` leaves the first thread.
    start_thread([&] {
        for_each_tracee(
            [&](Tracee& tracee) { (formatter ? *formatter : formatter.emplace()).format(tracee); });
    }).join();
    Snapshots answer;
    for (Tracee& tracee : tracees) answer.ranks.push_back(std::move(tracee.snapshot));
    send_frame(STDIN_FILENO, encode(answer));
}

} // namespace yasmin::debug
