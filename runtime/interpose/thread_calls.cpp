// Starting and joining threads. With the mprotect back end, a thread that starts after the server has
// signalled the others must not use the rights of an earlier epoch. Otherwise these calls only take note, for
// deadlock detection, of which threads are helpers and of who waits for whom.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <new>

#include "base/signals.hpp"
#include "runtime/interpose/wrapping.hpp"
#include "runtime/ipc/wait_monitor.hpp"
#include "runtime/memory/mprotect/shared_segv.hpp"
#include "runtime/support/helper_threads.hpp"

namespace yasmin::runtime::interpose {
namespace {

// ThreadSanitizer's own start routine would come after ours, whose instrumented code needs it first.
#ifdef YASMIN_THREAD_SANITIZER
constexpr bool kCanCheck = false;
#else
constexpr bool kCanCheck = true;
#endif

template <class Result>
using Routine = Result (*)(void*);

template <class Result>
struct Start {
    Routine<Result> routine;
    void* argument;
    bool is_helper;
    sigset_t mask{};
};

/// The new thread starts with the program's signals blocked, so that none of its handlers runs before the
/// check.
template <class Result>
Result run_checked(void* given) {
    const Start<Result> start = *static_cast<Start<Result>*>(given);
    if (takes_faults()) {
        const AllSignalsBlocked blocked;
        act_on_epoch_signal();
    }
    if (start.is_helper) set_is_helper(true);
    delete static_cast<Start<Result>*>(given);
    set_kernels_mask(SIG_SETMASK, &start.mask, nullptr);
    return start.routine(start.argument);
}

/// `create(routine, argument)` is the original call, which returns 0 on success.
template <class Result, class Create>
int create_checked(const pthread_attr_t* attributes, Routine<Result> routine, void* argument, int no_memory,
                   const Create& create) {
    const bool is_helper = note_thread_start();
    if (!kCanCheck || !(is_helper || takes_faults())) return create(routine, argument);
    auto* const start = new (std::nothrow) Start<Result>{routine, argument, is_helper};
    if (!start) return no_memory;
    sigset_t programs_signals, before{};
    sigfillset(&programs_signals);
    sigdelset(&programs_signals, SIGSEGV); // the call's arguments may lie in shared memory
    set_kernels_mask(SIG_BLOCK, &programs_signals, &before);
    if (!attributes || pthread_attr_getsigmask_np(attributes, &start->mask) != 0) start->mask = before;
    const int result = create(run_checked<Result>, start);
    set_kernels_mask(SIG_SETMASK, &before, nullptr);
    if (result != 0) delete start;
    return result;
}

} // namespace

YASMIN_WRAP(int, pthread_create,
            (pthread_t * thread, const pthread_attr_t* attributes, Routine<void*> routine, void* argument)) {
    new_threads_are_checked.store(kCanCheck, std::memory_order_relaxed);
    return create_checked(attributes, routine, argument, EAGAIN,
                          [&](Routine<void*> first, void* its_argument) {
                              return next_pthread_create.get()(thread, attributes, first, its_argument);
                          });
}

YASMIN_WRAP(int, thrd_create, (thrd_t * thread, Routine<int> routine, void* argument)) {
    static_assert(thrd_success == 0);
    return create_checked(nullptr, routine, argument, thrd_nomem,
                          [&](Routine<int> first, void* its_argument) {
                              return next_thrd_create.get()(thread, first, its_argument);
                          });
}

YASMIN_WRAP(int, pthread_join, (pthread_t thread, void** result)) {
    const WatchedJoin watched(thread, "pthread_join");
    return next_pthread_join.get()(thread, result);
}

YASMIN_WRAP(int, thrd_join, (thrd_t thread, int* result)) {
    const WatchedJoin watched(thread, "thrd_join");
    return next_thrd_join.get()(thread, result);
}

} // namespace yasmin::runtime::interpose
