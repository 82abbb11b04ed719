#include "launcher/debug/host_service.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/crash_notice.h"
#include "launcher/debug/hook_fit.h"
#include "launcher/debug/inspector.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::debug {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD=";

/// Empty if it cannot be preloaded.
std::string find_hook() {
    std::string path = installed(kCrashHook);
    if (path.find_first_of(" :") == path.npos && ::access(path.c_str(), R_OK) == 0) return path;
    log::info("crashes get no backtrace, because {} cannot be preloaded", path);
    return "";
}

pid_t parent_of(pid_t pid) try {
    const std::string status = read_file(fmt::format("/proc/{}/stat", pid));
    pid_t parent = 0;
    std::sscanf(&status[status.rfind(')') + 1], " %*c %d", &parent);
    return parent;
} catch (const Error&) {
    return 0;
}

std::optional<Target> rank_above(pid_t pid, const std::vector<Target>& ranks) {
    for (; pid > 1; pid = parent_of(pid)) {
        for (const Target& rank : ranks) {
            if (rank.pid == pid) return rank;
        }
    }
    return std::nullopt;
}

} // namespace

HostService::HostService(EventLoop& loop, const std::string& job, DebugOptions options, Links links)
    : loop_(loop),
      options_(std::move(options)),
      links_(std::move(links)),
      socket_name_(fmt::format("{}-yasmin-{}-{:08x}", ::getpid(), job, ::arc4random())),
      hook_(options_.no_backtrace ? "" : find_hook()) {
    if (!options_.profile_file.empty()) {
        reports_.emplace(loop, socket_name_ + "-profile", [this](std::string bytes) {
            links_.send(encode(Report{std::move(bytes)}));
            links_.on_done();
        });
    }
    if (hook_.empty()) return;
    listener_ = listen_local(socket_name_, SOCK_SEQPACKET);
    listener_watch_ = FdWatch(loop, listener_.get(), [this](bool, bool) { accept(); });
}

std::optional<Program> HostService::prepare_rank(int serial, bool is_spawned, const Program& program,
                                                 std::vector<std::string>& variables) const {
    if (reports_) variables.push_back(is_spawned ? "YASMIN_PROFILE=" : reports_->variable());
    if (std::binary_search(options_.gdb_ranks.begin(), options_.gdb_ranks.end(), serial)) {
        Program stand_in = program;
        stand_in.path = own_executable();
        stand_in.argv.insert(stand_in.argv.begin(), {stand_in.path, std::string(kStandInFlag), program.path});
        return stand_in;
    }
    if (hook_.empty() || !hook_fits(program.path.c_str())) return std::nullopt;
    std::string preload(kPreload);
    for (const std::string& variable : program.environment) {
        if (!variable.starts_with(kPreload)) continue;
        for (const std::string_view library :
             split(std::string_view(variable).substr(kPreload.size()), " :")) {
            if (!library.ends_with(kCrashHook)) preload.append(library) += ':';
        }
    }
    variables.push_back(preload + hook_);
    variables.push_back(CRASH_SOCKET_VARIABLE "=" + socket_name_);
    return std::nullopt;
}

void HostService::attach_gdb(const Target& rank, const Program& program) {
    std::vector<std::string> environment = program.environment;
    std::erase_if(environment, [](const std::string& variable) {
        return variable.starts_with(kPreload) || variable.starts_with("TERM=");
    });
    environment.push_back("TERM=" + options_.terminal_type);
    gdbs_.try_emplace(rank.serial, loop_, rank, program.directory, std::move(environment),
                      [this](const Message& message) { links_.send(encode(message)); });
}

void HostService::receive(std::string_view bytes) {
    const Message message = decode(bytes);
    if (const auto* ask = std::get_if<AskStacks>(&message)) {
        inspect(ask->question, links_.running_ranks());
    } else if (const auto* text = std::get_if<Text>(&message); text && gdbs_.contains(text->serial)) {
        gdbs_.at(text->serial).type(text->bytes);
    } else if (const auto* size = std::get_if<Resize>(&message); size && gdbs_.contains(size->serial)) {
        gdbs_.at(size->serial).resize(size->rows, size->columns);
    } else if (const auto* hang_up = std::get_if<HangUp>(&message)) {
        gdbs_.erase(hang_up->serial);
    }
}

void HostService::let_go() {
    listener_watch_ = {};
    listener_.reset();
    callers_.clear();
    gdbs_.clear();
    for (Inspection& inspection : inspections_) {
        const bool may_explain_the_end =
            inspection.question == Snapshots::kCrashes && inspection.callers.empty();
        if (!may_explain_the_end) ::kill(inspection.inspector, SIGKILL);
    }
}

void HostService::accept() {
    Fd line = accept_owner(listener_);
    if (!line) return;
    const auto caller = callers_.insert(callers_.end(), {std::move(line)});
    caller->watch = FdWatch(loop_, caller->line.get(), [this, caller](bool, bool) { hear(caller); });
}

void HostService::hear(std::list<Caller>::iterator caller) {
    caller->watch = {};
    CrashNotice notice{};
    const pid_t pid = peer_of(caller->line.get()).pid;
    const std::optional<Target> rank = rank_above(pid, links_.running_ranks());
    if (::read(caller->line.get(), &notice, sizeof notice) != sizeof notice || !rank) {
        callers_.erase(caller);
        return;
    }
    caller->crash = Target{rank->serial,   rank->world,       pid, notice.thread, notice.signal, notice.code,
                           notice.address, notice.instruction};
    inspect_crashes();
}

/// One inspector at a time: the first crash usually ends the job, and the others are then never read.
void HostService::inspect_crashes() {
    if (!inspections_.empty()) return;
    std::list<Caller> heard;
    std::vector<Target> targets;
    for (auto next = callers_.begin(); next != callers_.end();) {
        const auto caller = next++;
        if (!caller->crash) continue;
        targets.push_back(*caller->crash);
        heard.splice(heard.end(), callers_, caller);
    }
    if (!heard.empty()) inspect(Snapshots::kCrashes, std::move(targets), std::move(heard));
}

void HostService::inspect(int question, std::vector<Target> targets, std::list<Caller> callers) {
    if (targets.empty()) return links_.send(encode(Snapshots{question}));
    std::pair<Fd, Fd> ends;
    pid_t inspector = 0;
    try {
        ends = make_socket_pair();
        const Command command{.argv = {"/proc/self/exe", std::string(kInspectorFlag)},
                              .in = ends.second.get()};
        inspector = Process(command).release();
    } catch (const Error& error) {
        return log::info("cannot read stacks: {}", error.what());
    }
    const auto inspection = inspections_.emplace(inspections_.end());
    inspection->question = question;
    inspection->callers = std::move(callers);
    inspection->inspector = inspector;
    const auto received = [this, inspection](std::string_view frame) {
        inspection->callers.clear();
        if (frame.empty()) return;
        links_.send(encode(Snapshots{inspection->question, std::get<Snapshots>(decode(frame)).ranks}));
    };
    const auto closed = [this, inspection] {
        inspections_.erase(inspection);
        inspect_crashes();
        links_.on_done();
    };
    inspection->channel.emplace(loop_, std::move(ends.first), Fd(), FrameChannel::Handlers{received, closed});
    inspection->channel->send(encode(Inspect{std::move(targets)}));
}

} // namespace yasmin::debug
