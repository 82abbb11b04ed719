#pragma once

#include "runtime/locks/locks.hpp"
#include "runtime/posts/posts.hpp"
#include "runtime/rank/groups.hpp"
#include "runtime/rank/rma.hpp"
#include "runtime/rank/segments.hpp"

namespace yasmin::runtime {

/// Everything that a rank has between start-up and finalisation. The interfaces are written against this.
class Runtime {
public:
    /// Collective. Starts the runtime unless it runs already; each call needs its own `finish`.
    /// Ends the process with a message if that fails. Throws an ApiError after the last `finish`.
    static Runtime& start(FunctionRef<std::unique_ptr<Exchange>()> open_exchange);
    /// Collective, if it is the last.
    static void finish();
    /// In place of a `finish`. If it is the last, the runtime finishes at exit.
    void finish_later();

    /// Throws an ApiError unless the runtime is running.
    static Runtime& get() {
        if (!running) refuse_call();
        return *running;
    }
    static Runtime* if_running() { return running; }
    /// In a forked child, its copy of the rank's runtime.
    static Runtime* if_forked();
    /// Whether this thread has begun to wait for the other ranks to finalise.
    static bool is_finalizing();
    /// Throws an ApiError that says why there is no runtime, in terms of an interface's first and last call.
    [[noreturn, gnu::cold]] static void refuse_call(const char* first = "sci_init",
                                                    const char* last = "sci_finalize");

    /// Completes this rank's copies, and orders all its accesses.
    void flush();
    /// Completes this rank's copies, and waits as `Locks::await_signal` does.
    bool await_signal(void* condition, void* mutex, Time deadline);
    /// Flushes, and waits for the other members. In the world, also for all posted calls.
    void barrier(Group& group);
    /// These two destroy without waiting for other members. A group lasts while a segment is over it.
    void retire(OwnedSegment& segment);
    void retire(Group& group);
    /// Ends every rank at once with this status.
    [[noreturn]] void abort(int status);

    Services services;
    Posts posts;
    Locks locks;
    Groups groups;
    Segments segments;
    Rma rma;
    /// The heap of sci_heap_create.
    Heap* world_heap = nullptr;
    sci_group_p world_handle = nullptr;

private:
    Runtime(std::unique_ptr<Exchange> exchange, Job job, Rendezvous rendezvous);
    void connect_hosts();
    void publish_writes();
    bool world_barrier(Signature signature);
    void await_posts();
    void finalize();
    static void finish_at_exit(int status, void*);
    static void prepare_late_finish(int status, void*);
    static void forget_in_child();

    static inline Runtime* running = nullptr;
    static const int exit_hook;
    std::unique_ptr<Exchange> exchange_;
    std::atomic<int> starts_ = 1;
    std::atomic<bool> left_before_mpi_ = false; // the last finish_later came before MPI_Finalize
    bool lets_others_finish_ = false;           // even if it exits with a failure
    std::atomic<std::uint64_t> published_notices_ = 0;
};

} // namespace yasmin::runtime
