#pragma once

#include <pthread.h>

#include <map>

#include "runtime/image/snapshot.hpp"
#include "runtime/rank/runtime.hpp"

namespace yasmin::parmacs {

/// A PARMACS program's workers, as one rank sees them. The master, worker 0, is the main thread of rank 0,
/// and broadcasts commands to all ranks. Worker i runs in rank i modulo the job's size, in an extra thread if
/// it is not the rank's first.
///
/// Workers that are made one by one are like forked processes, and get copies of the master's globals. Those
/// of a team are like threads, so from the first team on the globals lie in shared memory.
class WorkerPool {
public:
    using Work = void (*)();

    /// Collective.
    WorkerPool(runtime::Runtime& runtime, std::uintptr_t first_variable);

    /// Null before the start, and in a forked child.
    static WorkerPool* if_running() { return runtime::Runtime::if_running() ? running : nullptr; }
    /// Ends the job for a macro that finds none.
    [[noreturn, gnu::cold]] static void abort_without_pool(const char* macro);

    /// In the other ranks: executes the master's commands until its program ends.
    void serve();

    // For the master.
    void create_team(Work work, long workers);
    void create_one(Work work);
    void wait_for_end();
    /// For whoever calls exit with status 0.
    void end();

    /// If `count` is all the workers of a team, waits for them and returns true.
    bool team_barrier(long count);

    static long self() { return worker_number; }
    runtime::Heap& heap() const { return heap_; }
    /// Where a lock or the like really lies. A rank may have its own globals, so those among them lie in a
    /// shadow segment.
    void* shared_address_of(const volatile void* object) const;

private:
    using Snapshot = runtime::PrivateGlobals::Snapshot;

    struct Command {
        enum class Kind : std::uint64_t { share_globals, team, one, wait_for_end, end };

        Kind kind{};
        Work work = nullptr;
        long number = 0; // how many for a team; else the one's own
        std::size_t snapshot_size = 0;
    };

    WorkerPool(runtime::Runtime& runtime, std::uintptr_t first_variable,
               std::span<const runtime::AddressRange> variables);
    void issue(Command command);
    void broadcast(Command& command, Snapshot& snapshot);
    void execute(const Command& command);
    int kind() const { return heap_.segment().plan().kind; }
    void run_team(const Command& command);
    static pthread_t start_thread(Work work, long number);
    static void join(std::vector<pthread_t>& threads);

    static inline WorkerPool* running = nullptr;
    static inline thread_local long worker_number = -1;

    runtime::Runtime& runtime_;
    runtime::Group& world_;
    const runtime::AddressRange span_; // of all the globals
    runtime::PrivateGlobals globals_;
    runtime::Heap& heap_;
    std::byte* const shadow_;
    bool globals_are_shared_ = false, master_works_ = false;

    long singles_ = 0; // made one by one, in any rank, and not yet waited for
    std::vector<pthread_t> single_threads_;

    long team_size_ = 0, local_team_size_ = 0;
    std::vector<pthread_t> team_threads_;
    std::map<long, runtime::Group*> groups_; // of the first so many ranks
    runtime::Group* team_group_ = nullptr;
    runtime::EventCount barrier_done_;
    std::atomic<long> arrived_ = 0, episode_ = 0;
};

} // namespace yasmin::parmacs
