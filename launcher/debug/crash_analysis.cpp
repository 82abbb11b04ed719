#include "launcher/debug/crash_analysis.hpp"

#include <fmt/core.h>

#include "launcher/debug/bad_address.hpp"
#include "launcher/debug/process_view.hpp"

namespace yasmin::debug {
namespace {

/// The start of what glibc keeps of its last words, for debuggers.
struct AbortMessage {
    static constexpr const char* kSymbol = "__abort_msg";
    unsigned size = 0;
    std::array<char, 64> text{};
};

/// The values that the innermost frames in the C library have in registers, and their caller has not.
std::vector<std::uint64_t> operands_of_c_library(StoppedProcess& process, pid_t thread,
                                                 const Frames& frames) {
    const std::vector<std::vector<std::uint64_t>> registers = process.registers(thread);
    const auto caller = std::find_if_not(frames.begin(), frames.end(), is_system);
    if (caller == frames.end() || registers.size() < frames.size()) return {};
    const auto callers = registers.end() - (frames.end() - caller);
    std::vector<std::uint64_t> operands;
    for (auto frame = callers - (caller - frames.begin()); frame != callers; ++frame) {
        std::copy_if(frame->begin(), frame->end(), std::back_inserter(operands), [&](std::uint64_t value) {
            return std::find(callers->begin(), callers->end(), value) == callers->end();
        });
    }
    return operands;
}

} // namespace

void explain_address(StoppedProcess& process, const std::string& maps, Tracee& tracee) {
    const Target& crash = tracee.snapshot.target;
    auto segments = std::make_unique<SegmentTable>();
    if (!read_record(process, maps, kRuntime, *segments)) return;
    tracee.library.operands = operands_of_c_library(process, crash.thread, tracee.threads[crash.thread]);
    if (AbortMessage message; crash.signal == SIGABRT && read_record(process, maps, "libc.so", message))
        tracee.library.complaint = {message.text.begin(),
                                    std::find(message.text.begin(), message.text.end(), 0)};
    if (tracee.library.complaint.starts_with("The futex facility"))
        tracee.snapshot.explanation = fmt::format(
            "a std::mutex, a pthread lock or the like lies in memory that spans hosts; {}", kUseOwnLocks);
    if (crash.has_address()) {
        tracee.library.operands.push_back(crash.address);
        const bool is_mapped = crash.signal != SIGSEGV || crash.code != SEGV_MAPERR;
        tracee.snapshot.explanation = explain_by_segments(crash.address, is_mapped, *segments);
    }
    tracee.segments = std::move(segments);
}

void explain_call(Tracee& tracee, std::string_view function) {
    const bool frees = function == "free" || function == "cfree" || function == "__libc_free";
    if (!tracee.segments || (!frees && !function.ends_with("realloc"))) return;
    const std::string text =
        explain_wrong_allocator(frees ? "free or delete" : "realloc", tracee.library, *tracee.segments);
    if (!text.empty()) tracee.snapshot.explanation = text;
}

bool needs_search(const Snapshot& snapshot) {
    if (!snapshot.target.has_address() || !snapshot.explanation.empty()) return false;
    const MemoryMap map = memory_map_of(snapshot.target.pid);
    return find_library(map, kRuntime) && may_be_foreign(snapshot.target, map);
}

Owners find_owners(const FindOwners& request) {
    Owners owners{request.request_id};
    for (const Target& rank : request.targets) {
        const pid_t pid = behind_wrappers(rank.pid);
        const MemoryMap map = memory_map_of(pid);
        if (!find_library(map, kRuntime) || !range_holding(map, request.crash.address)) continue;
        if (const auto memory = memory_at(request.crash.address, map, stack_tops_of(pid)))
            owners.ranks.push_back({rank.global_rank, *memory});
    }
    return owners;
}

} // namespace yasmin::debug
