#include "launcher/debug/stopped_process.hpp"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "launcher/debug/process_view.hpp"

namespace yasmin::debug {
namespace {

constexpr std::size_t kMaxFrames = 256;
constexpr useconds_t kPause = 200;

/// elfutils hands its callbacks nothing of ours. This is the process whose session was used last.
pid_t current_process = 0;

int find_elf(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, char** file, Elf** elf) {
    const std::string path = path_seen_from_here(current_process, name);
    return elfutils().dwfl_linux_proc_find_elf(module, data, path.c_str(), base, file, elf);
}

int take_frame(Dwfl_Frame* frame, void* list) {
    auto& instructions = *static_cast<std::vector<std::uint64_t>*>(list);
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!elfutils().dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    instructions.push_back(is_exact ? address : address - 1);
    return instructions.size() < kMaxFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

int take_registers(Dwfl_Frame* frame, void* list) {
    constexpr unsigned kRegisters = 32;
    auto& frames = *static_cast<std::vector<std::vector<std::uint64_t>>*>(list);
    std::vector<std::uint64_t>& values = frames.emplace_back();
    for (unsigned number = 0; elfutils().frame_register && number < kRegisters; ++number) {
        if (Dwarf_Word value = 0; elfutils().frame_register(frame, number, &value) == 0)
            values.push_back(value);
    }
    return frames.size() < kMaxFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

} // namespace

StoppedProcess::StoppedProcess(pid_t pid, pid_t only) : pid_(pid) {
    errno = 0;
    for (const pid_t thread : only ? std::vector{only} : threads_of(pid)) {
        if (::ptrace(PTRACE_SEIZE, thread, 0, 0) < 0) continue;
        ::ptrace(PTRACE_INTERRUPT, thread, 0, 0);
        stopping_.push_back(thread);
    }
    if (stopping_.empty() && errno != EPERM) fail("it has ended");
    if (stopping_.empty()) fail("it is in a debugger, or its host forbids ptrace");
}

StoppedProcess::~StoppedProcess() {
    for (const auto& [thread, signal] : stopped_) ::ptrace(PTRACE_DETACH, thread, 0, signal);
}

std::vector<pid_t> StoppedProcess::await_stop(std::chrono::steady_clock::time_point deadline) {
    std::vector<pid_t> threads;
    for (const pid_t thread : stopping_) {
        int status = 0;
        pid_t found = 0;
        while ((found = ::waitpid(thread, &status, __WALL | WNOHANG)) == 0 &&
               std::chrono::steady_clock::now() < deadline) {
            ::usleep(kPause);
        }
        if (found <= 0 || !WIFSTOPPED(status)) continue;
        stopped_[thread] = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
        threads.push_back(thread);
    }
    return threads;
}

Dwfl* StoppedProcess::session() {
    current_process = pid_;
    if (session_) return session_.get();
    const Elfutils& dw = elfutils();
    static const Dwfl_Callbacks callbacks{find_elf, dw.dwfl_standard_find_debuginfo};
    session_.reset(dw.dwfl_begin(&callbacks));
    if (dw.dwfl_linux_proc_report(session_.get(), pid_) != 0 ||
        dw.dwfl_report_end(session_.get(), nullptr, nullptr) != 0 ||
        dw.dwfl_linux_proc_attach(session_.get(), pid_, true) != 0) {
        fail("its memory cannot be read");
    }
    return session_.get();
}

std::vector<std::uint64_t> StoppedProcess::unwind(pid_t thread) {
    std::vector<std::uint64_t> instructions;
    elfutils().dwfl_getthread_frames(session(), thread, take_frame, &instructions);
    return instructions;
}

std::vector<std::vector<std::uint64_t>> StoppedProcess::registers(pid_t thread) {
    std::vector<std::vector<std::uint64_t>> frames;
    elfutils().dwfl_getthread_frames(session(), thread, take_registers, &frames);
    return frames;
}

std::uint64_t StoppedProcess::find_symbol(std::uint64_t library, std::string_view name) {
    const Elfutils& dw = elfutils();
    Dwfl_Module* module = dw.dwfl_addrmodule(session(), library);
    for (int index = dw.dwfl_module_getsymtab(module); index-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* found =
            dw.dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
        const std::string_view versioned = found ? found : "";
        if (versioned.substr(0, versioned.find('@')) == name) return address;
    }
    return 0;
}

bool StoppedProcess::read(std::uint64_t address, void* to, std::size_t size) const {
    const iovec here{to, size}, there{reinterpret_cast<void*>(address), size};
    return ::process_vm_readv(pid_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

} // namespace yasmin::debug
