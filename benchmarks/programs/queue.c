/* Tasks of a few microseconds in one central stack, with a mutex and a condition variable. */
#include "tasks.h"

enum { GRAIN = 64 };

typedef struct {
    Mutex mutex;
    Condition changed;
    int waiting, running;
    Task tasks[MOST_TASKS];
} Queue;

static void put(Queue* shared, Task task) {
    lock(&shared->mutex);
    check(shared->waiting < MOST_TASKS, "the length of the queue");
    shared->tasks[shared->waiting++] = task;
    wake_one(&shared->changed);
    unlock(&shared->mutex);
}

static bool take(Queue* shared, Task* task) {
    lock(&shared->mutex);
    while (shared->waiting == 0 && shared->running > 0) wait_for(&shared->changed, &shared->mutex);
    const bool found = shared->waiting > 0;
    if (found) *task = shared->tasks[--shared->waiting], ++shared->running;
    unlock(&shared->mutex);
    return found;
}

static void finish(Queue* shared) {
    lock(&shared->mutex);
    if (--shared->running == 0 && shared->waiting == 0) wake_all(&shared->changed);
    unlock(&shared->mutex);
}

void queue(void) {
    const uint32_t end = scaled(3000000);
    Queue* shared = shared_array(1, sizeof *shared, IN_RUNS);
    if (worker == 0) put(shared, (Task){0, end});
    start_timer();
    size_t primes = 0;
    for (Task task, rest; take(shared, &task); finish(shared)) {
        while (split_task(&task, GRAIN, &rest)) put(shared, rest);
        primes += count_primes(task);
    }
    stop_timer();
    check_primes(primes, end);
}
