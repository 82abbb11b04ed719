#include "runtime/api/parmacs/worker_pool.hpp"

#include <sys/resource.h>

#include <numeric>

#include "base/process.hpp"
#include "runtime/image/shared_globals.hpp"
#include "runtime/ipc/wait_monitor.hpp"
#include "runtime/rank/failures.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::parmacs {
namespace {

using namespace runtime;

constexpr std::size_t kStackIfUnlimited = 256 << 20;

/// From the first variable to the end of the last.
AddressRange span_of(std::uintptr_t first, std::span<const AddressRange> variables) {
    return {first, variables.empty() ? 0 : variables.back().start + variables.back().size - first};
}

Heap& create_heap(Runtime& runtime, AddressRange globals) {
    Group& world = runtime.groups.world();
    const std::array<std::uint64_t, 2> own{globals.start, globals.size};
    for (const auto& other : world.gather_values(own)) {
        if (other == own) continue;
        runtime.services.server.end_job(
            AbortReason::because("the program's variables do not lie at the same addresses in all ranks; run "
                                 "one program everywhere, and link it with -no-pie"));
    }
    const int kind = settings().parmacs == "release" ? SCI_RELEASE : SCI_COHERENT;
    Fd file;
    runtime.world_heap = &runtime.segments.create_heap(world, 0, kind, &file);
    copy_on_fork(runtime.world_heap->segment(), std::move(file));
    return *runtime.world_heap;
}

} // namespace

WorkerPool::WorkerPool(Runtime& runtime, std::uintptr_t first_variable)
    : WorkerPool(runtime, first_variable, own_variables_from(first_variable)) {}

WorkerPool::WorkerPool(Runtime& runtime, std::uintptr_t first_variable,
                       std::span<const AddressRange> variables)
    : runtime_(runtime),
      world_(runtime.groups.world()),
      span_(span_of(first_variable, variables)),
      globals_(variables),
      heap_(create_heap(runtime, span_)),
      shadow_(runtime.segments.create(world_, request_at_rank_zero(runtime, kind(), span_.size)).base()) {
    if (world_.rank() == 0) worker_number = 0;
    running = this;
}

void WorkerPool::abort_without_pool(const char* macro) {
    abort_job(fmt::format("{}: {}", macro,
                          Runtime::if_forked() ? "used in a forked child, which is not a worker; use CREATE"
                                               : "one of the program's files must have MAIN_ENV"));
}

void* WorkerPool::shared_address_of(const volatile void* object) const {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(object) - span_.start;
    return offset < span_.size ? shadow_ + offset : const_cast<void*>(object);
}

void WorkerPool::create_team(Work work, long workers) {
    if (!globals_are_shared_ && singles_ == 0 && world_.size() > 1) issue({Command::Kind::share_globals});
    issue({Command::Kind::team, work, std::max(workers, 1L)});
}

void WorkerPool::create_one(Work work) { issue({Command::Kind::one, work, singles_ + 1}); }
void WorkerPool::wait_for_end() { issue({Command::Kind::wait_for_end}); }

void WorkerPool::end() {
    // As with threads, the end of the program does not wait for workers.
    if (self() != 0 || singles_ > 0 || team_size_ > 1 || master_works_) runtime_.abort(0);
    issue({Command::Kind::end});
}

void WorkerPool::issue(Command command) {
    if (self() != 0 || master_works_)
        misuse(SCI_ERR_STATE,
               "only the master may use CREATE and WAIT_FOR_END, and not inside a worker's function");
    join(team_threads_);
    std::fflush(nullptr);
    Snapshot snapshot;
    if (command.work && world_.size() > 1) snapshot = globals_.take_snapshot();
    command.snapshot_size = snapshot.size();
    broadcast(command, snapshot);
    execute(command);
}

void WorkerPool::broadcast(Command& command, Snapshot& snapshot) {
    runtime_.rma.complete();
    world_.broadcast(std::as_writable_bytes(std::span(&command, 1)), 0);
    snapshot.resize(command.snapshot_size);
    if (!snapshot.empty()) world_.broadcast(snapshot, 0);
}

void WorkerPool::serve() {
    Snapshot applied;
    for (Command command; command.kind != Command::Kind::end;) {
        Snapshot snapshot;
        broadcast(command, snapshot);
        const bool has_local_worker = command.kind == Command::Kind::team
                                          ? world_.rank() < command.number
                                          : command.number % world_.size() == world_.rank();
        if (command.work && has_local_worker) {
            single_threads_.empty() ? globals_.restore(snapshot) : globals_.update(applied, snapshot);
            applied = std::move(snapshot);
        }
        execute(command);
        join(team_threads_);
    }
}

void WorkerPool::execute(const Command& command) {
    team_size_ = 0;
    if (command.kind == Command::Kind::share_globals) {
        share_common_globals(runtime_, globals_.extract_whole_pages(), kind());
        globals_are_shared_ = true;
    } else if (command.kind == Command::Kind::team) {
        run_team(command);
    } else if (command.kind == Command::Kind::one) {
        ++singles_;
        if (command.number % world_.size() == world_.rank())
            single_threads_.push_back(start_thread(command.work, command.number));
    } else if (command.kind == Command::Kind::wait_for_end) {
        join(single_threads_);
        singles_ = 0;
        runtime_.barrier(world_);
    }
}

void WorkerPool::run_team(const Command& command) {
    const long ranks = std::min<long>(command.number, world_.size());
    if (!groups_.contains(ranks)) {
        std::vector<int> members(ranks);
        std::iota(members.begin(), members.end(), 0);
        groups_[ranks] = runtime_.groups.select(world_, members);
    }
    team_group_ = groups_[ranks];
    if (!team_group_) return;
    team_size_ = command.number;
    local_team_size_ = static_cast<long>(divide_up(team_size_ - world_.rank(), ranks));
    for (long i = 1; i < local_team_size_; ++i)
        team_threads_.push_back(start_thread(command.work, world_.rank() + i * ranks));
    worker_number = world_.rank();
    master_works_ = world_.rank() == 0;
    command.work();
    master_works_ = false;
    std::fflush(nullptr);
}

bool WorkerPool::team_barrier(long count) {
    if (singles_ > 0 || count != team_size_) return false;
    if (local_team_size_ == 1) return runtime_.barrier(*team_group_), true;
    // The last to arrive may change the team once it is through.
    const long episode = episode_, threads = local_team_size_;
    const Id group = team_group_->id();
    if (++arrived_ < threads) {
        const auto is_over = [&] { return episode_ != episode; };
        WatchedWait wait({deadlock::Awaited::Kind::collective, group}, barrier_done_);
        while (!is_over()) wait.sleep(is_over);
        return true;
    }
    runtime_.barrier(*team_group_);
    arrived_ = 0;
    ++episode_;
    barrier_done_.notify();
    return true;
}

pthread_t WorkerPool::start_thread(Work work, long number) {
    struct Start {
        Work work;
        long number;
    };
    const auto run = [](void* given) -> void* {
        const Start start = *std::unique_ptr<Start>(static_cast<Start*>(given));
        worker_number = start.number;
        start.work();
        std::fflush(nullptr);
        return nullptr;
    };
    // A worker gets as much stack in a thread as it would in a rank of its own.
    rlimit stack{};
    getrlimit(RLIMIT_STACK, &stack);
    pthread_attr_t options;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, stack.rlim_cur == RLIM_INFINITY ? kStackIfUnlimited : stack.rlim_cur);
    pthread_t thread{};
    errno = pthread_create(&thread, &options, run, new Start{work, number});
    pthread_attr_destroy(&options);
    if (errno) fail_to_spawn(fmt::format("cannot start worker {}", number));
    return thread;
}

void WorkerPool::join(std::vector<pthread_t>& threads) {
    for (const pthread_t thread : std::exchange(threads, {})) pthread_join(thread, nullptr);
}

} // namespace yasmin::parmacs
