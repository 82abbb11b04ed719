/* Tasks of about 50 microseconds in a locked deque for each worker. One that runs dry steals the oldest task
 * of another. An atomic counter says how much is done. */
#include <sched.h>

#include "tasks.h"

enum { GRAIN = 640 };

typedef struct {
    Mutex mutex;
    size_t oldest, end;
    Task tasks[MOST_TASKS];
} Deque;

static void push(Deque* deque, Task task) {
    lock(&deque->mutex);
    check(deque->end - deque->oldest < MOST_TASKS, "the length of a deque");
    deque->tasks[deque->end++ % MOST_TASKS] = task;
    unlock(&deque->mutex);
}

static bool pop(Deque* deque, bool steals, Task* task) {
    lock(&deque->mutex);
    const bool found = deque->oldest < deque->end;
    if (found) *task = deque->tasks[(steals ? deque->oldest++ : --deque->end) % MOST_TASKS];
    unlock(&deque->mutex);
    return found;
}

void stealing(void) {
    const uint32_t end = scaled(3000000);
    Deque* deques = shared_array(workers, sizeof *deques, IN_RUNS);
    atomic_uint* done = shared_array(1, sizeof *done, IN_RUNS);
    if (worker == 0) push(&deques[0], (Task){0, end});
    start_timer();
    size_t primes = 0;
    for (size_t attempt = worker; *done < end; ++attempt) {
        Task task, rest;
        if (!pop(&deques[worker], false, &task) && !pop(&deques[attempt % workers], true, &task)) {
            sched_yield();
            continue;
        }
        while (split_task(&task, GRAIN, &rest)) push(&deques[worker], rest);
        primes += count_primes(task);
        *done += task.end - task.first;
    }
    stop_timer();
    check_primes(primes, end);
}
