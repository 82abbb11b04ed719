// What the parts of debugging say to each other: yrun, an agent, its inspector, and a user's terminal.
#pragma once

#include <csignal>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/debug_state.hpp"

namespace yasmin::debug {

/// Frames as a user reads them, such as "solve at heat.c:40", outermost first.
using Stack = std::vector<std::string>;

/// A process to look at.
struct Target {
    int global_rank = 0, world = 0, pid = 0;
    int thread = 0, signal = 0, code = 0; ///< These and the rest are for a crash.
    std::uint64_t address = 0, instruction = 0, stack_pointer = 0;

    /// Whether it has crashed on `address`.
    bool has_address() const {
        return (signal == SIGSEGV || signal == SIGBUS) && code > 0 && code != SI_KERNEL;
    }
    void fields(auto& visit) {
        visit(global_rank, world, pid, thread, signal, code, address, instruction, stack_pointer);
    }
};

/// A copy of a RemoteWait.
struct RemoteWaitRecord {
    std::uint64_t address = 0; ///< Of a lock, or of the start of a page.
    RemoteWait::Kind kind = RemoteWait::Kind::load;
    std::string home, holder;
    void fields(auto& visit) { visit(address, kind, home, holder); }
};

/// The cure for a ForeignWait.
constexpr std::string_view kUseOwnLocks =
    "use yasmin::Mutex and yasmin::ConditionVariable, or sci_mutex_t and sci_cond_t";

/// A wait of the C or C++ library, on an object in a segment.
struct ForeignWait {
    std::uint64_t address = 0;
    bool is_private = false; ///< To its process; else to its host.
    int thread = 0;
    void fields(auto& visit) { visit(address, is_private, thread); }
};

/// One rank's stack traces and waits, now or when it crashed.
struct Snapshot {
    Target target;
    std::string program;
    std::vector<Stack> threads;
    std::string call;                         ///< The public call that it is in, if there is just one.
    std::vector<std::uint64_t> held, awaited; ///< See DebugState.
    std::map<std::uint64_t, std::uint64_t> group_steps; ///< Likewise.
    std::vector<RemoteWaitRecord> remote_waits;
    std::vector<ForeignWait> foreign_waits;
    std::string explanation; ///< Of a crash: its cause and the cure, if they are known.
    void fields(auto& visit) {
        visit(target, program, threads, call, held, awaited, group_steps, remote_waits, foreign_waits,
              explanation);
    }
};

/// From an agent to its inspector, which answers with Resumed and then with Snapshots.
struct Inspect {
    std::vector<Target> targets;
    void fields(auto& visit) { visit(targets); }
};

/// The processes run again. An agent passes this on to yrun, and holds the crashes in it until a LetDie.
struct Resumed {
    std::vector<Target> unexplained; ///< Crashes on an address that another rank may own.
    void fields(auto& visit) { visit(unexplained); }
};

struct LetDie {
    int global_rank = 0;
    void fields(auto& visit) { visit(global_rank); }
};

/// From yrun to agents, and on to an inspector: which other ranks have memory at the crash's address?
struct FindOwners {
    int request_id = 0;
    Target crash;
    std::vector<Target> targets; ///< The agent adds them.
    void fields(auto& visit) { visit(request_id, crash, targets); }
};

struct Owner {
    enum class Memory {
        stack,
        thread_stack,
        globals,
        symmetric,
        constants,
        code,
        malloc,
        anonymous,
        file,
        segment
    };
    int global_rank = 0;
    Memory memory = Memory::anonymous;
    void fields(auto& visit) { visit(global_rank, memory); }
};

struct Owners {
    int request_id = 0;
    std::vector<Owner> ranks;
    void fields(auto& visit) { visit(request_id, ranks); }
};

/// From yrun to agents, and from `yasmin stacks` to yrun, which answers with Text.
struct AskStacks {
    int request_id = 0;
    void fields(auto& visit) { visit(request_id); }
};

/// From an agent that has a StackRequest to yrun, and back once the stack traces are printed.
struct PrintStacks {};

struct Snapshots {
    static constexpr int kCrashes = -1;
    int request_id = kCrashes;
    std::vector<Snapshot> ranks;
    void fields(auto& visit) { visit(request_id, ranks); }
};

/// From a terminal to yrun: show me this rank's gdb.
struct AttachTerminal {
    static constexpr int kOutput = -1; ///< The ranks' output instead.
    int global_rank = 0;
    void fields(auto& visit) { visit(global_rank); }
};

/// What a gdb prints, or what is typed to it.
struct Text {
    int global_rank = 0;
    std::string bytes;
    void fields(auto& visit) { visit(global_rank, bytes); }
};

struct Resize {
    int global_rank = 0, rows = 0, columns = 0;
    void fields(auto& visit) { visit(global_rank, rows, columns); }
};

/// The gdb or its terminal is gone.
struct HangUp {
    int global_rank = 0;
    std::string problem; ///< If not empty, the rank cannot go on.
    void fields(auto& visit) { visit(global_rank, problem); }
};

/// From an agent to yrun: a ProfileReport as the profiler sent it.
struct Report {
    std::string bytes;
    void fields(auto& visit) { visit(bytes); }
};

using Message = std::variant<Inspect, AskStacks, Snapshots, AttachTerminal, Text, Resize, HangUp, Report,
                             Resumed, LetDie, FindOwners, Owners, PrintStacks>;

std::string encode(const Message& message);
/// Throws an Error for a malformed message.
Message decode(std::string_view bytes);

} // namespace yasmin::debug
