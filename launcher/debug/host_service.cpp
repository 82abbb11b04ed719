#include "launcher/debug/host_service.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "launcher/debug/crash_event.h"
#include "launcher/debug/hook_fit.h"
#include "launcher/debug/inspector.hpp"
#include "launcher/programs/installation.hpp"

namespace yasmin::debug {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD=", kDeadlock = "YASMIN_DEADLOCK=";
static_assert(std::string_view(StackRequest::kSocketVariable) == CRASH_SOCKET_VARIABLE);

/// Empty if it cannot be preloaded.
std::string find_hook() {
    std::string path = installed(kCrashHook);
    if (path.find_first_of(" :") == path.npos && ::access(path.c_str(), R_OK) == 0) return path;
    log::info("crashes get no backtrace, because {} cannot be preloaded", path);
    return "";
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

HostService::HostService(EventLoop& loop, const std::string& job, DebugOptions options, Callbacks callbacks)
    : loop_(loop),
      options_(std::move(options)),
      callbacks_(std::move(callbacks)),
      socket_name_(fmt::format("{}-yasmin-{}-{:08x}", ::getpid(), job, ::arc4random())),
      hook_(options_.no_backtrace ? "" : find_hook()) {
    if (!options_.profile_file.empty()) {
        reports_.emplace(loop, socket_name_ + "-profile", [this](std::string bytes) {
            callbacks_.send(encode(Report{std::move(bytes)}));
            callbacks_.on_done();
        });
    }
    if (hook_.empty()) return;
    listener_ = listen_local(socket_name_, SOCK_SEQPACKET);
    listener_watch_ = FdWatch(loop, listener_.get(), [this](bool, bool) { accept(); });
}

std::optional<Program> HostService::prepare_rank(int global_rank, bool is_spawned, const Program& program,
                                                 std::vector<std::string>& variables) const {
    if (reports_) variables.push_back(is_spawned ? "YASMIN_PROFILE=" : reports_->variable());
    // Whoever has asked for gdb wants to look at a deadlock.
    const auto says_what_to_do = [](const std::string& variable) { return variable.starts_with(kDeadlock); };
    if (!options_.gdb_ranks.empty() && std::ranges::none_of(program.environment, says_what_to_do))
        variables.push_back(std::string(kDeadlock) + "warn");
    if (std::binary_search(options_.gdb_ranks.begin(), options_.gdb_ranks.end(), global_rank)) {
        Program placeholder = program;
        placeholder.path = own_executable();
        placeholder.argv.insert(placeholder.argv.begin(),
                                {placeholder.path, std::string(kAwaitGdbFlag), program.path});
        return placeholder;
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
    gdbs_.try_emplace(rank.global_rank, loop_, rank, program.directory, std::move(environment),
                      [this](const Message& message) { callbacks_.send(encode(message)); });
}

void HostService::receive(std::string_view bytes) {
    const Message message = decode(bytes);
    if (const auto* ask = std::get_if<AskStacks>(&message)) {
        const Inspect request{callbacks_.running_ranks()};
        if (request.targets.empty()) return callbacks_.send(encode(Snapshots{ask->request_id}));
        inspect(request, ask->request_id);
    } else if (const auto* search = std::get_if<FindOwners>(&message)) {
        find_owners(*search);
    } else if (const auto* end = std::get_if<LetDie>(&message)) {
        held_.remove_if([&](const Client& client) { return client.crash->global_rank == end->global_rank; });
    } else if (std::holds_alternative<PrintStacks>(message)) {
        awaiting_stacks_.clear();
    } else if (const auto* text = std::get_if<Text>(&message); text && gdbs_.contains(text->global_rank)) {
        gdbs_.at(text->global_rank).type(text->bytes);
    } else if (const auto* size = std::get_if<Resize>(&message); size && gdbs_.contains(size->global_rank)) {
        gdbs_.at(size->global_rank).resize(size->rows, size->columns);
    } else if (const auto* hang_up = std::get_if<HangUp>(&message)) {
        gdbs_.erase(hang_up->global_rank);
    }
}

void HostService::detach() {
    listener_watch_ = {};
    listener_.reset();
    clients_.clear();
    held_.clear();
    awaiting_stacks_.clear();
    gdbs_.clear();
    for (Inspection& inspection : inspections_) {
        const bool may_explain_the_end =
            inspection.request_id == Snapshots::kCrashes && inspection.clients.empty();
        if (!may_explain_the_end) ::kill(inspection.inspector, SIGKILL);
    }
}

void HostService::accept() {
    Fd socket = accept_owner(listener_);
    if (!socket) return;
    const auto client = clients_.insert(clients_.end(), {std::move(socket)});
    client->watch = FdWatch(loop_, client->socket.get(), [this, client](bool, bool) { read_from(client); });
}

void HostService::read_from(std::list<Client>::iterator client) {
    client->watch = {};
    CrashEvent event{};
    const pid_t pid = peer_of(client->socket.get()).pid;
    const std::optional<Target> rank = rank_above(pid, callbacks_.running_ranks());
    const ssize_t size = ::read(client->socket.get(), &event, sizeof event);
    if (size > 0 && std::string_view(reinterpret_cast<const char*>(&event), size) == StackRequest::kPacket) {
        if (awaiting_stacks_.empty()) callbacks_.send(encode(PrintStacks{}));
        awaiting_stacks_.push_back(std::move(client->socket));
    }
    if (size != sizeof event || !rank) {
        clients_.erase(client);
        return;
    }
    client->crash = Target{rank->global_rank, rank->world,       pid,
                           event.thread,      event.signal,      event.code,
                           event.address,     event.instruction, event.stack_pointer};
    inspect_crashes();
}

/// One inspector at a time: the first crash usually ends the job, and the others are then never read.
void HostService::inspect_crashes() {
    if (!inspections_.empty()) return;
    std::list<Client> crashed;
    std::vector<Target> targets;
    for (auto next = clients_.begin(); next != clients_.end();) {
        const auto client = next++;
        if (!client->crash) continue;
        targets.push_back(*client->crash);
        crashed.splice(crashed.end(), clients_, client);
    }
    if (!crashed.empty()) inspect(Inspect{std::move(targets)}, Snapshots::kCrashes, std::move(crashed));
}

void HostService::find_owners(FindOwners request) {
    request.targets = callbacks_.running_ranks();
    std::erase_if(request.targets, [&](const Target& rank) {
        return rank.world != request.crash.world || rank.global_rank == request.crash.global_rank;
    });
    if (request.targets.empty()) return callbacks_.send(encode(Owners{request.request_id}));
    inspect(request, request.request_id);
}

void HostService::take_from_inspector(Inspection& inspection, const Message& message) {
    if (const auto* snapshots = std::get_if<Snapshots>(&message))
        return callbacks_.send(encode(Snapshots{inspection.request_id, snapshots->ranks}));
    if (const auto* resumed = std::get_if<Resumed>(&message)) {
        inspection.clients.remove_if([&](const Client& client) {
            return !listener_ ||
                   std::none_of(resumed->unexplained.begin(), resumed->unexplained.end(),
                                [&](const Target& crash) { return crash.pid == client.crash->pid; });
        });
        if (inspection.clients.empty()) return;
        held_.splice(held_.end(), inspection.clients);
    }
    callbacks_.send(encode(message));
}

void HostService::inspect(const Message& request, int request_id, std::list<Client> clients) {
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
    inspection->request_id = request_id;
    inspection->clients = std::move(clients);
    inspection->inspector = inspector;
    const auto received = [this, inspection](std::string_view frame) {
        take_from_inspector(*inspection, decode(frame));
    };
    const auto closed = [this, inspection] {
        inspections_.erase(inspection);
        inspect_crashes();
        callbacks_.on_done();
    };
    inspection->channel.emplace(loop_, std::move(ends.first), Fd(), FrameChannel::Handlers{received, closed});
    inspection->channel->send(encode(request));
}

} // namespace yasmin::debug
