/* Tasks for the schedulers: a range of numbers is cut unevenly until it is short, and then searched for
 * primes. */
#pragma once

#include "programs.h"

typedef struct {
    uint32_t first, end;
} Task;

enum { MOST_TASKS = 4096 }; /* that wait in one place */

/* If the task is longer than `grain`, moves its upper part to `rest`. */
static inline bool split_task(Task* task, uint32_t grain, Task* rest) {
    const uint32_t length = task->end - task->first;
    if (length <= grain) return false;
    *rest = (Task){task->first + length / 4 + random_bits(task->first + length) % (length / 2), task->end};
    task->end = rest->first;
    return true;
}

static inline size_t count_primes(Task task) {
    size_t count = 0;
    for (uint32_t n = task.first; n < task.end; ++n) {
        uint32_t divisor = 3;
        while (n % 2 && divisor * divisor <= n && n % divisor) divisor += 2;
        count += n == 2 || (n > 2 && n % 2 && divisor * divisor > n);
    }
    return count;
}

/* Collective. Checks the workers' counts of the primes below `end` against a sieve. */
static inline void check_primes(size_t own_count, uint32_t end) {
    double count = sum_of((double)own_count);
    if (worker != 0) return;
    bool* is_composite = shared_block(end);
    for (size_t n = 2; n < end; ++n) {
        if (is_composite[n]) continue;
        --count;
        for (size_t multiple = n * n; multiple < end; multiple += n) is_composite[multiple] = true;
    }
    check(count == 0, "the number of primes");
}
